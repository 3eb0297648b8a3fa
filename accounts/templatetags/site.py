from django import template
from django.conf import settings
from django.templatetags.static import static
from django.utils.html import format_html, json_script
from django.utils.safestring import SafeString

from accounts.common.script_words import all_words
from accounts.common.translation import translated
from accounts.models import User
from accounts.users import signup

register = template.Library()
register.filter("translated", translated)


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"></use></svg>',
        static("icons.svg"),
        name,
    )


@register.simple_tag
def script_words() -> SafeString:
    return json_script(all_words(), "words")


@register.simple_tag
def entrance() -> dict[str, object]:
    return {
        "first": not User.objects.exists(),
        "open": signup.may_sign_up(None),
        "oidc": settings.OIDC_NAME,
        "mail": settings.HAS_MAIL_SERVER,
    }


@register.simple_tag
def needs_first_link() -> bool:
    return signup.needs_first_link()
