from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from pydantic import Field

from chat.context import file_parts, files
from chat.context.builder import PromptBuilder
from chat.context.items import within
from chat.context.searches import Found
from chat.documents import limits
from chat.models import FilePassage
from chat.streams.database import call_db
from chat.tools.base import Text, Tool
from memories.llm.escaping import escape
from memories.switches import Switches

MOST_LISTED = 50  # names of files or sheets


class ReadFile(Tool):
    """Read pages, slides or a sheet of a file of this chat or its project, or all of the file."""

    name = "read_file"
    label = _("Read a file")

    file: Text = Field(description="Its name")
    first_page: int = Field(default=1, ge=1, le=limits.PAGES)
    last_page: int = Field(default=limits.PAGES, ge=1)
    sheet: str = ""

    @classmethod
    def is_offered(cls, builder: PromptBuilder, switches: Switches) -> bool:
        return builder.has_files

    async def run(self, builder: PromptBuilder) -> Found | str:
        return await call_db(self._read, builder)

    def _read(self, builder: PromptBuilder) -> Found | str:
        own = [one for one in builder.files if not (one.message and one.message.muted)]
        known = {escape(one.name).casefold(): one for one in builder.context.project_files + own}
        wanted = self.file.casefold()
        file = known.get(wanted) or next((known[name] for name in known if wanted in name), None)
        if file is None:
            return f"Error: there is no such file. There are: {', '.join([*known][:MOST_LISTED])}."
        part = Q(file=file)
        if file.pages:
            part &= Q(page__range=(self.first_page, min(self.last_page, file.pages)))
        elif self.sheet and file.kind == file.Kind.EXCEL:
            sheets = file_parts.sheets_of(file)
            if not (named := file_parts.asked_for(file, f"sheet {self.sheet}")):
                return f"Error: its sheets are: {escape(', '.join(sheets[:MOST_LISTED]))}."
            part = named
        room = builder.room_left * 2 // 3
        items = within(files.read(builder.context, part, room), room)
        total = FilePassage.objects.filter(part).count()
        remark = f"It has {file.pages} pages." if file.pages else "It has no page numbers."
        if len(items) < total:
            share = 100 * len(items) // total
            remark += f" Only the first {share}% of what you asked for fits in this chat. Say so."
        return Found(self.name, "", items, remark)
