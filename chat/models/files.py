"""Documents and pictures. They live in the database, so every machine and every backup has them."""

from typing import Any

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext, gettext_noop
from django.utils.translation import gettext_lazy as _

from accounts.models import Portable, User, portable_indexes
from chat.documents import limits
from chat.models.chats import Conversation, InSpace, Message
from memories.search.passages import replace_sentences

PAGE_BREAK = "\n\f\n"
WITHHELD = "[Withheld]"

PROBLEMS = {
    "scanned": gettext_noop(
        "%(name)s is a scan, and no text was recognised in it. Attach a sharper copy."
    ),
    "locked": gettext_noop(
        "%(name)s is locked with a password. Save a copy without one, and attach that."
    ),
    "broken": gettext_noop("%(name)s is damaged, and cannot be read. Save or download it again."),
    "empty": gettext_noop("%(name)s has no text in it."),
    "pages": gettext_noop("%(name)s has more than %(pages)s pages. Split it into smaller files."),
    "long": gettext_noop(
        "%(name)s has more than %(characters)s characters. Split it into smaller files."
    ),
    "unpacked": gettext_noop("%(name)s is larger than %(unpacked)s MB once unpacked. Split it."),
    "pixels": gettext_noop("%(name)s has more than %(megapixels)s megapixels. Make it smaller."),
    "tall": gettext_noop(
        "%(name)s is too long, or has more than %(tiles)s pages. Split it, or save it as PDF."
    ),
    "stopped": gettext_noop("The server was stopped while it read %(name)s. Attach it again."),
    "slow": gettext_noop(
        "%(name)s took more than %(seconds)s seconds to read. Split it into smaller files."
    ),
}


def describe_problem(problem: str, name: str) -> str:
    return gettext(PROBLEMS[problem]) % {
        "name": name,
        "pages": f"{limits.PAGES:,}",
        "characters": f"{limits.CHARACTERS:,}",
        "unpacked": limits.UNPACKED // 10**6,
        "megapixels": limits.PIXELS // 10**6,
        "seconds": limits.SECONDS,
        "tiles": limits.TILES,
    }


class Attachment(InSpace, Portable):
    """A file. Of a document only the text is kept, so that a sentence can be cut out."""

    class Kind(models.TextChoices):
        TEXT = "text", _("Text")
        CSV = "csv", _("Table")
        PDF = "pdf", _("PDF")  # Its text has a `PAGE_BREAK` after each page.
        WORD = "word", _("Word document")  # It has them if Word noted where its pages end.
        EXCEL = "excel", _("Spreadsheet")  # It has one after each sheet, which starts with a name.
        SLIDES = "slides", _("Presentation")  # Each slide is a page.
        PICTURE = "picture", _("Picture")  # Its text is what has been recognised in it.

    DOCUMENTS = (Kind.PDF, Kind.WORD, Kind.EXCEL, Kind.SLIDES)

    class Place(models.TextChoices):
        MESSAGE = "message"
        PROJECT = "project"
        LOOSE = "loose"  # A program uploaded it, and has yet to send it in a turn.
        DRAFT = "draft"  # It waits in the message box.

    class Status(models.TextChoices):
        READING = "reading"
        READY = "ready"
        FAILED = "failed"

    message = models.ForeignKey(Message, models.CASCADE, null=True, related_name="attachments")
    place = models.CharField(max_length=10, choices=Place, default=Place.MESSAGE)
    name = models.CharField(max_length=255)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.TEXT)
    status = models.CharField(max_length=10, choices=Status, default=Status.READY)
    problem = models.CharField(max_length=10, blank=True)
    text = models.TextField()
    withheld = models.JSONField(default=list, blank=True)  # its sentences that no model is given
    pages = models.IntegerField(null=True)
    tiles = models.IntegerField(default=1, db_default=1)  # in which a model is shown a picture
    is_recognised = models.BooleanField(default=False, db_default=False)  # It may have no text.
    is_outdated = models.BooleanField(default=False, db_default=False)  # An earlier reader read it.
    is_indexed = models.BooleanField(default=False)
    local_only = models.BooleanField(default=False)  # A message's file follows its chat instead.
    added_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")  # to a team

    class Meta:
        verbose_name = "file"
        ordering = ["created_at"]
        indexes = [
            *portable_indexes("files"),
            models.Index(fields=["created_at"], condition=Q(is_indexed=False), name="unindexed"),
            models.Index(fields=["space"], condition=Q(place="project"), name="project_files"),
        ]

    def get_absolute_url(self) -> str:
        return reverse("file", args=[self.pk])

    @property
    def is_picture(self) -> bool:
        return self.kind == self.Kind.PICTURE

    @property
    def is_project_file(self) -> bool:
        return self.place == self.Place.PROJECT

    @property
    def is_ready(self) -> bool:
        return self.status == self.Status.READY

    @property
    def error(self) -> str:
        if not self.problem:
            return ""
        return describe_problem(self.problem, self.name)

    @property
    def chat(self) -> Conversation | None:
        if self.message is None:
            return None
        return self.message.conversation

    @property
    def is_withheld(self) -> bool:
        """Tell whether it is marked, by itself or with its chat, as for local models only."""
        return self.local_only or (self.chat is not None and self.chat.local_only)

    @property
    def text_for_models(self) -> str:
        return replace_sentences(self.text, self.withheld, WITHHELD)

    def sections(self, *, for_models: bool = False) -> list["Section"]:
        """Split the text into its pages or sheets."""
        parts = (self.text_for_models if for_models else self.text).split(PAGE_BREAK)
        if self.kind == self.Kind.EXCEL:
            sheets = (part.partition("\n") for part in parts)
            return [Section(self, rows, sheet=name) for name, _break, rows in sheets]
        if self.pages:
            return [Section(self, part, page) for page, part in enumerate(parts, start=1)]
        return [Section(self, PAGE_BREAK.join(parts))]


class Located:
    """Something that lies on a page or a sheet of a file, if the file has those."""

    file: Any
    page: int | None
    sheet: str

    @property
    def location(self) -> str:
        if self.page and self.file.kind == Attachment.Kind.SLIDES:
            return gettext("Slide %(number)s") % {"number": self.page}
        if self.page:
            return gettext("Page %(number)s") % {"number": self.page}
        if self.sheet:
            return gettext("Sheet “%(name)s”") % {"name": self.sheet}
        return ""


class Section(Located):
    def __init__(
        self, file: Attachment, text: str, page: int | None = None, sheet: str = ""
    ) -> None:
        self.file = file
        self.text = text
        self.page = page
        self.sheet = sheet


class FileData(models.Model):
    """The bytes of a picture, or those of a document until it has been read."""

    file = models.OneToOneField(Attachment, models.CASCADE, primary_key=True, related_name="data")
    media_type = models.CharField(max_length=20, blank=True)
    content = models.BinaryField()


class FilePassage(Located, InSpace):
    """A few sentences or rows of a file, as they are searched and given to a model."""

    file = models.ForeignKey(Attachment, models.CASCADE, db_index=False, related_name="passages")
    number = models.IntegerField()
    page = models.IntegerField(null=True)
    sheet = models.TextField(blank=True)
    content = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "number"], name="one_per_number")]

    def get_absolute_url(self) -> str:
        fragment = f"page-{self.page}" if self.page else None
        return reverse("file", args=[self.file_id], fragment=fragment)
