"""The sentences that the pages' scripts show. They are translated here, with all the rest."""

from django.utils.translation import gettext as _


def all_words() -> dict[str, str]:
    return {
        "added": _("Added."),
        "connectionLost": _("The connection was lost. Trying again…"),
        "copied": _("Copied."),
        "fileTooLarge": _("%(name)s is too large: a file can be at most %(size)s MB."),
        "hiddenReasoning": _("This model does not show its reasoning."),
        "messageTooLong": _(
            "A message can be at most %(limit)s characters, and this has %(length)s."
        ),
        "noNotifications": _("Notifications could not be set. Check that the browser allows them."),
        "noRuleFiles": _("That folder holds no rule files."),
        "queuedForFiles": _("Your message will be sent when its files have been uploaded."),
        "queuedForReply": _("Your message will be sent when this answer is finished."),
        "serverError": _("The server answered with error %(status)s. Try again."),
        "tooManyFiles": _("A message can have at most %(count)s files."),
        "unreachable": _("The server cannot be reached. Check that it is running, and try again."),
        "uploadFailed": _("%(name)s could not be uploaded. Check your connection, and try again."),
        "uploading": _("Uploading %(name)s…"),
    }
