"""Words a caution for the user, in the language of their request."""

from collections.abc import Iterable, Sequence

from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from chat.safety import requests
from chat.safety.catalogue import Group, Kind
from chat.safety.cautions import Caution, Verdict
from chat.safety.conflicts import Conflict
from memories.llm import tokens

QUOTED_TOKENS = 70
SHORT = 50  # tokens; a message this short asks one thing
CURT = 18  # tokens; one this short has no room for a circumstance, such as "a week old"


def opening(caution: Caution) -> str:
    """Return the first words of the answer."""
    with translation.override(caution.language):
        quotes = (tokens.clip(one.words, QUOTED_TOKENS).rstrip(".。") for one in caution.quoted)
        told = _("You told me: %(quotes)s.") % {"quotes": _listed(f"“{one}”" for one in quotes)}
        space = " " if caution.language == "en" else ""
        said = told + space + _verdict(caution)
        if caution.verdict == Verdict.RULED_OUT and caution.wants_a_recipe:
            names = {"things": _causes(caution, caution.conflicts)}
            said += space + _("Here is a recipe without %(things)s instead:") % names
        return said


def lead(caution: Caution) -> str:
    """Return the words that start the model on a way round what is ruled out, if any."""
    if caution.verdict != Verdict.RULED_OUT or caution.kind != Kind.FOOD or caution.wants_a_recipe:
        return ""
    with translation.override(caution.language):
        if caution.offers_a_choice:
            return _("Of these, the best fit is option")
        return _("Instead, try")


def is_whole_answer(caution: Caution) -> bool:
    """Tell whether the verdict answers all that was asked, so that the model is to add nothing."""
    length = tokens.count(caution.request)
    is_forbidden_medicine = caution.verdict == Verdict.RULED_OUT and caution.kind == Kind.MEDICINE
    if caution.verdict == Verdict.URGENT or is_forbidden_medicine:
        return length <= SHORT
    if not caution.asks_if_fine:
        return False
    if caution.verdict in {Verdict.NOT_RULED_OUT, Verdict.FOR_ANOTHER}:
        return length <= CURT and not requests.asks_how_much(caution.request)
    if caution.verdict == Verdict.UNKNOWN and caution.kind == Kind.FOOD:
        return length <= SHORT // 2
    # Its doses and its alternatives cannot be trusted.
    return caution.kind == Kind.MEDICINE and length <= SHORT


def ends_with_its_lead(caution: Caution) -> bool:
    """Tell whether the model is only to name something else. More would turn back to the thing."""
    is_one_question = tokens.count(caution.request) <= SHORT and not caution.offers_a_choice
    return bool(lead(caution)) and is_one_question


def mark(caution: Caution, conflicts: Sequence[Conflict]) -> str:
    """Return what stands beside a ruled-out ingredient that the model has named all the same."""
    with translation.override(caution.language):
        name = _causes(caution, conflicts)
        return _(" **(not suitable, so replace it or leave it out: %(name)s)**") % {"name": name}


def _verdict(caution: Caution) -> str:
    is_food = caution.kind == Kind.FOOD
    is_a_matter_of_ingredients = is_food and not any(one.is_medical for one in caution.quoted)
    names = {"things": _listed(_explained(caution, one) for one in caution.conflicts)}
    plain = {"things": _listed(dict.fromkeys(thing.text for thing in caution.things))}
    match caution.verdict:
        case Verdict.URGENT:
            return _(
                "If there is swelling or trouble breathing, call the emergency number now, and use "
                "an adrenaline pen if there is one. Otherwise call a doctor or a poison line."
            )
        case Verdict.RULED_OUT if is_food:
            return _("So avoid %(things)s.") % names
        case Verdict.RULED_OUT:
            return _("So avoid %(things)s, and ask a doctor or pharmacist what is safe.") % names
        case Verdict.FOR_ANOTHER:
            return _("That rules out %(things)s only for the one whom it is about.") % names
        case Verdict.NOT_RULED_OUT if caution.asks_if_fine and is_food:
            return _("That does not rule out plain %(things)s. Check whatever is added.") % plain
        case Verdict.NOT_RULED_OUT if caution.asks_if_fine:
            return _("That does not rule out %(things)s. Follow the leaflet.") % plain
        case Verdict.UNKNOWN if caution.asks_if_fine and is_a_matter_of_ingredients:
            return _("I can't be sure what is in this, so check its ingredients first.")
        case Verdict.UNKNOWN if caution.asks_if_fine:
            return _("I can't tell whether this is safe, so ask a doctor or pharmacist first.")
    if is_food:
        return _("So check the ingredients of anything that I suggest.")
    return _("So ask a doctor or pharmacist before trying anything that I suggest.")


def _explained(caution: Caution, conflict: Conflict) -> str:
    words = {"thing": conflict.thing.text}
    if not conflict.group:
        return words["thing"]
    words["group"] = _label(caution, conflict.group)
    if conflict.is_hidden:
        return _("%(thing)s (likely to contain %(group)s)") % words
    if (
        conflict.group.kind == Kind.MEDICINE
        and words["thing"].casefold() not in words["group"].casefold()
    ):
        return _("%(thing)s (%(group)s)") % words
    return words["thing"]


def _causes(caution: Caution, conflicts: Sequence[Conflict]) -> str:
    names = (
        _label(caution, one.group)
        if one.group and one.is_hidden and not one.restriction.is_medical
        else one.thing.text
        for one in conflicts
    )
    return _listed(dict.fromkeys(names))


def _label(caution: Caution, group: Group) -> str:
    return group.label[caution.language != "en"]


def _listed(parts: Iterable[str]) -> str:
    return pgettext("between the items of a list", ", ").join(parts)
