from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower

from accounts.models import NAME_LIMIT, Record
from memories.llm.connection import DEFAULT_TIMEOUT, reads_pictures


class ModelConnection(Record):
    """A chat model that the site's admin has added, beside the one that the environment names."""

    # Chats and programs choose it by this, so it never changes.
    name = models.CharField(max_length=NAME_LIMIT)
    provider = models.CharField(max_length=20)
    base_url = models.TextField()
    model = models.TextField()
    sealed_key = models.TextField(blank=True)  # see `encryption`
    window = models.IntegerField()
    reply_limit = models.IntegerField(null=True)
    timeout = models.IntegerField(default=DEFAULT_TIMEOUT)
    tools = models.BooleanField(default=True)
    vision = models.BooleanField(null=True)  # It is null until the admin says, and is then guessed.
    local = models.BooleanField(default=False)
    is_default = models.BooleanField(default=False)

    class Meta:
        verbose_name = "model"
        ordering = ["created_at"]
        constraints = [
            models.UniqueConstraint(Lower("name"), name="model_names_differ"),
            models.UniqueConstraint(
                fields=["is_default"], condition=Q(is_default=True), name="one_default_model"
            ),
        ]

    @property
    def reads_pictures(self) -> bool:
        if self.vision is None:
            return reads_pictures(self.provider, self.base_url)
        return self.vision


class ModelChoices(models.Model):
    """What the site's admin has chosen about its models. There is one row, or none yet."""

    builtin_model = models.TextField(blank=True)  # It is empty for the default.
    background_model = models.TextField(blank=True)  # It is empty for each chat's own.
    is_set_up = models.BooleanField(default=False)  # The offer on first use has been answered.

    class Meta:
        verbose_name_plural = "model choices"

    @classmethod
    def load(cls) -> "ModelChoices":
        return cls.objects.first() or cls(pk=1)
