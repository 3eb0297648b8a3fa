from django.apps import AppConfig


class ChatConfig(AppConfig):
    name = "chat"

    def ready(self) -> None:
        from chat.privacy import locality
        from memories import lifecycle

        lifecycle.marked_local_only.connect(locality.mark_sources)
