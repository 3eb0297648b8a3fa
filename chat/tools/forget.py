from django.utils.translation import gettext_lazy as _

from chat.commands import forget_offers
from chat.context import wording
from chat.context.builder import PromptBuilder
from chat.models import Notice
from chat.tools.base import Text
from chat.tools.writing import MEMORY, Writing, locked, shown_memory


class Forget(Writing):
    """Offer to erase a saved memory that the user asks you to forget or delete. Call it once for
    each that the app is not showing them already. They confirm in a preview, which also hides
    what their chats say of it."""

    name = "forget"
    label = _("Forget this?")
    request_label = _("Look for something to forget")

    memory: Text = MEMORY

    def write(self, builder: PromptBuilder) -> str:
        with locked(builder):
            forget_offers.offer_to_forget(builder.reply, [shown_memory(builder, self.memory)])
            builder.question.notices.filter(kind=Notice.Kind.NO_MATCH).delete()  # It found one.
        return wording.note(Notice.Kind.MATCH)
