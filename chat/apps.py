from importlib import import_module

from django.apps import AppConfig
from threadpoolctl import threadpool_limits


class ChatConfig(AppConfig):
    name = "chat"

    def ready(self) -> None:
        # A search's matrices are small, and NumPy's idle threads spin on the database's cores.
        import_module("numpy")
        threadpool_limits(1, "blas")
        # Hand the apps below what they need done in chats. They cannot import it.
        from accounts.limits import caps
        from chat.store import chat_marks, model_pins, storage
        from memories.connections import setup
        from memories.privacy import marks

        caps.MEASURES.append(storage.bytes_stored)
        marks.SOURCE_MARKERS.append(chat_marks.mark_sources)
        setup.MODEL_PINNERS.append(model_pins.pin_model)
