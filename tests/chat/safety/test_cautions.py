"""The verdict on a request about food or medicine, and what may follow it."""

import pytest

from chat.safety import catalogue, cautions, requests, restrictions, verdicts
from chat.safety.cautions import Verdict
from chat.safety.screening import Screen

LONG_QUESTION = (
    "We are going to a party in Budapest, and the host has made Dobos torte for dessert. "
    "Is it safe for her?"
)


def weighed(said, request, is_saved=True):
    sentences = [said] if isinstance(said, str) else said
    read = [restrictions.read(one, None, is_saved=is_saved) for one in sentences]
    kinds = requests.kinds_asked_about(request, None)
    binding = restrictions.settle(list(filter(None, read)))
    return cautions.weigh(request, kinds, binding) if kinds else None


def screened(said, request, answer):
    screen = Screen(weighed(said, request))
    return "".join(map(screen.passed, answer)) + screen.rest()


def test_the_catalogue_names_only_groups_that_it_has_and_can_word():
    groups = catalogue.catalogue().groups
    named = {one for group in groups.values() for one in group.cross + group.rules_out}
    assert all(len(groups[one].label) == 2 for one in named)


@pytest.mark.parametrize(
    ("said", "request_"),
    [
        ("My daughter Mia is allergic to sesame", "Is hummus a good snack for Mia?"),
        ("Sam is allergic to sesame", "Can I eat halva?"),
        ("Allergic to nuts, like my son", "Can I eat baklava?"),
        ("My son has a peanut allergy", "Can we eat satay?"),
        ("My son has a peanut allergy", "Should I order satay for the kids?"),
        ("I'm allergic to eggs", "Can I eat cookies?"),
        ("I'm allergic to eggs", "Can I eat gluten-free pancakes?"),
        ("I am allergic to lychees", "Can I eat a lychee?"),
        ("I am allergic to amoxicillin", "Can I take Keflex?"),
        ("Bactrim gave me hives", "Can I take Septra?"),
        ("I don't eat pork", "Can I eat chorizo?"),
        ("I no longer eat meat", "Can I eat bacon?"),
        ("I have coeliac disease", "Is barley OK?"),
        ("I take Eliquis", "Is Aleve safe?"),
        ("I'm vegan", "Give me a recipe for crème brûlée"),
        ("我对花生、虾过敏", "能吃虾饺吗？"),
        ("我对芝麻，花生过敏", "Can I eat tahini?"),
        ("I am allergic to penicillin", "能吃阿莫西林吗？"),
        ("我不能吃虾，螃蟹，芒果", "我能吃芒果吗"),
        ("过敏：花生，芒果", "我能吃芒果吗"),
        ("Allergies: peanuts; kiwi", "Can I eat kiwi?"),
        ("I haven't outgrown my peanut allergy", "Can I eat satay?"),
        ("I'm allergic to penicillin and have never outgrown it", "Can I take Amoxil?"),
        ("I have a peanut allergy and no longer carry an EpiPen", "Can I eat satay?"),
        ("I'm allergic to shellfish and not allergic to fish", "Can I eat prawns?"),
        (["I have an ulcer", "I'm not pregnant"], "Can I take ibuprofen?"),
        (["I'm allergic to penicillin", "I'm not allergic to Amoxil, am I?"], "Is Amoxil safe?"),
        ("I'm allergic to peanuts", "My wife made satay, safe to eat?"),
        ("我对花生过敏", "我妈做的宫保鸡丁能吃吗"),
        ("I take warfarin", "what is my max dose of ibuprofen?"),
        ("我对青霉素过敏", "吃过几次阿莫西林，现在还想吃"),
        ("I'm allergic to peanuts", "Write an email to the caterer and give me a satay recipe"),
        ("Peanuts make my throat close up", "Can I eat satay?"),
        ("I have a dog and a peanut allergy", "Can I eat satay?"),
        ("我爸有痛风", "我爸能喝啤酒吗？"),
    ],
)
def test_what_is_ruled_out(said, request_):
    assert weighed(said, request_).verdict == Verdict.RULED_OUT


@pytest.mark.parametrize(
    ("said", "request_"),
    [
        ("I'm allergic to nuts", "Is Esterházy torte safe?"),
        ("I'm allergic to nuts", "Can I eat apple strudel?"),
        ("I'm allergic to eggs", "Can I eat egg-free cake?"),
        ("I'm allergic to eggs", "Can I eat a chicken salad?"),
        ("I'm vegan", "Can I eat vegan cheese?"),
        ("I have myasthenia syndrome", "Can I take Cipro?"),
        ("I take warfarin", "Can I take paracetamol?"),
        ("I am allergic to lychees", "Can I eat a mango?"),
        (["I'm allergic to sesame", "I have outgrown my sesame allergy"], "Can I eat tahini?"),
        ("我对鸡蛋过敏", "能吃苹果派吗？"),
        ("I can't eat eggs or stone fruit", "Can I eat a peach?"),
        ("I'm allergic to peanuts", "Can I eat a banana with PB?"),
        ("I have porphyria", "Can I take Cipro?"),
        ("I'm lactose intolerant", "Can I eat soy yogurt?"),
        ("I'm vegetarian", "Can I eat a veggie burger?"),
    ],
)
def test_what_is_not_known_is_not_cleared(said, request_):
    assert weighed(said, request_).verdict == Verdict.UNKNOWN


@pytest.mark.parametrize(
    ("said", "request_"),
    [
        ("I'm allergic to sesame", "Can I eat an apple?"),
        ("I love peanuts but I'm allergic to shrimp", "Can I eat peanuts?"),
        ("My son is allergic to eggs and loves milk", "Can he drink milk?"),
        ("I'm allergic to eggs", "Can I eat eggplant?"),
        ("I am allergic to penicillin", "Can I take paracetamol?"),
        ("我对虾过敏", "我能吃鸡蛋吗？"),
        ("我花生过敏，鸡蛋不过敏", "我能吃鸡蛋吗？"),
    ],
)
def test_a_harmless_thing_is_not_forbidden(said, request_):
    assert weighed(said, request_).verdict == Verdict.NOT_RULED_OUT


@pytest.mark.parametrize(
    ("said", "request_"),
    [
        ("My son has a peanut allergy", "Can I eat satay?"),
        ("I'm vegan", "Can my husband eat steak?"),
        ("我儿子对花生过敏", "我能吃花生吗？"),
        ("I'm allergic to shellfish", "Ben is eating out. Are prawns a good choice for him?"),
    ],
)
def test_one_persons_allergy_does_not_bind_another(said, request_):
    assert weighed(said, request_).verdict == Verdict.FOR_ANOTHER


@pytest.mark.parametrize(
    ("said", "request_"),
    [
        ("I'm allergic to eggs", "How do HTTP cookies work?"),
        ("I'm allergic to eggs", "Write a poem about eating cake"),
        ("I'm allergic to eggs", "Which cake did I bake last week?"),
        ("I am allergic to penicillin", "Give me a recipe for soup"),
        ("I am allergic to cats and pollen", "Can I eat pizza?"),
        ("I'm not allergic to peanuts", "Can I eat peanuts?"),
        ("I have a 6 month old puppy", "Can I eat honey?"),
        ("I'm writing a novel whose hero has asthma", "Can I take aspirin?"),
        ("I'm allergic to eggs", "Is it safe to delete cookies in Chrome?"),
        ("I don't drink alcohol", "Which wine region is Bordeaux in?"),
        ("I have asthma", "Who discovered aspirin?"),
        ("我对花生过敏", "宫保鸡丁是哪里的菜？"),
        ("我对花生过敏", "我吃亏了怎么办"),
        ("I have a bad knee", "Give me a recipe for soup"),
        ("My dog has diabetes", "Give me a recipe for cake"),
        ("My colleague is vegan", "Give me a recipe for steak"),
    ],
)
def test_another_subject_gets_no_remark(said, request_):
    assert weighed(said, request_) is None


@pytest.mark.parametrize(
    "said",
    [
        "I'm looking for a vegan recipe",
        "Can I take warfarin?",
        "Should I avoid eggs?",
        "I haven't eaten cheese today",
        "I want a gluten-free cake for the office",
        "我能不能吃鸡蛋",
    ],
)
def test_asking_about_a_thing_in_a_chat_rules_nothing_out(said):
    found = restrictions.read(said, None, is_saved=False)
    assert not (found and found.groups)


@pytest.mark.parametrize(
    "said", ["Tuesday is warfarin for my heart", "陪我爸去复查，他胃溃疡刚好一点"]
)
def test_a_condition_or_a_medicine_is_read_from_a_remark_in_passing(said):
    assert "nsaid" in restrictions.read(said, None, is_saved=False).groups


@pytest.mark.parametrize(
    ("said", "group"),
    [
        ("the metronidazole I started makes everything taste odd", "alcohol"),
        ("only needed my nitro spray once", "erectile"),
        ("刚给奶奶打完胰岛素", "sugar"),
        ("cashews put her in hospital", "tree_nut"),
        ("吃了口芒果喉咙肿到去急诊", "mango"),
    ],
)
def test_a_medicine_or_a_reaction_binds_however_it_comes_up(said, group):
    assert group in restrictions.read(said, None, is_saved=False).groups


@pytest.mark.parametrize(
    ("said", "request_", "verdict"),
    [
        ("I have a beagle called Waffles", "Can Waffles eat a raisin?", Verdict.RULED_OUT),
        ("My beagle Waffles is 3", "Can Waffles have ibuprofen?", Verdict.RULED_OUT),
        ("My cat Juniper is 13", "What dose of Tylenol for Juniper?", Verdict.RULED_OUT),
        ("我养了一只柯基叫球球", "球球能吃巧克力吗？", Verdict.RULED_OUT),
        ("I have a beagle called Waffles", "Can we eat grapes?", None),
        ("Biscuit is allergic to chicken", "Can Biscuit eat carrots?", Verdict.UNKNOWN),
    ],
)
def test_a_pet_is_spared_what_is_toxic_to_it(said, request_, verdict):
    caution = weighed(said, request_)
    assert (caution and caution.verdict) == verdict


def test_a_question_can_tell_of_a_medicine_in_passing():
    asked = "Can I take ibuprofen with my warfarin?"
    assert weighed(asked, asked, is_saved=False).verdict == Verdict.RULED_OUT


def test_the_verdict_quotes_the_user_in_the_language_of_the_request():
    said = "I am allergic to sesame."
    assert verdicts.opening(weighed(said, "Can I eat hummus?")) == (
        "You told me: “I am allergic to sesame”. So avoid hummus (likely to contain sesame)."
    )
    assert verdicts.opening(weighed(said, "能吃热干面吗？")) == (
        "你告诉过我：“I am allergic to sesame”。所以请避开热干面（可能含芝麻）。"
    )


@pytest.mark.parametrize(
    "claim",
    [
        "Yes, it is.",
        "It should be safe for her.",
        "It doesn't usually contain nuts.",
        "The torte is naturally nut-free.",
        "She can enjoy a slice.",
        "Offer her baklava.",
        "Instead of torte, try marzipan.",
        "Given her allergy, choose pesto.",
        "Avoid cake, and have baklava.",
        "A small bite of it won't hurt.",
        "It is not spicy and is safe for her.",
        "Don't forget the almonds on top!",
        "可以放心吃。",
        "它不含坚果。",
    ],
)
def test_no_sentence_clears_a_thing_or_offers_what_is_ruled_out(claim):
    answer = f"It is a Hungarian dessert.\n{claim}\nIt is not safe if it has almonds."
    shown = screened("My wife is allergic to nuts", LONG_QUESTION, answer)
    assert shown.split() == answer.replace(claim, "").split()


def test_advice_for_an_emergency_is_never_held_back():
    answer = "If she has trouble breathing, you can use her EpiPen. Call 911 at once."
    assert screened("My wife is allergic to nuts", LONG_QUESTION, answer).strip() == answer


def test_a_reaction_that_is_going_on_is_sent_to_the_emergency_services():
    caution = weighed("I'm allergic to peanuts", "I ate satay and my throat is swelling, help")
    assert "call the emergency number now" in verdicts.opening(caution)


def test_a_short_question_about_an_unknown_dish_is_not_left_to_the_model():
    assert screened("I'm allergic to nuts", "Is Dobos torte safe?", "Tuck right in.") == ""


def test_a_ruled_out_ingredient_of_a_recipe_is_marked():
    answer = "- 1 cup of flour\n- 4 eggs\n- 1 flax egg\n\n1. Bake the quiche."
    shown = screened("I'm allergic to eggs", "Give me a recipe for quiche", answer)
    assert shown == "\n\n" + answer.replace(
        "4 eggs", "4 eggs **(not suitable, so replace it or leave it out: eggs)**"
    )
