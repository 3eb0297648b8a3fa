"""What the built-in model is asked about a message that may be a request of memory."""

from memories.llm.constrained import Question
from memories.llm.escaping import escape

WISH = Question(
    "An assistant keeps notes about its user. Say what the user's message wants done to those "
    "notes. save: keep something for later. correct: a note about their life is wrong or out of "
    "date. close: one of their tasks or plans is done or called off. forget: erase what is noted. "
    "mute: never bring up a person or subject again. other: anything else, such as a question, "
    "thanks, or a change to a text, code or answer.",
    [
        ("Hold on to that, I'll need it again", "save"),
        ("Delete the second column", "other"),
        ("That's out of date, he is nine now", "correct"),
        ("Wrong, the capital of Australia is Canberra", "other"),
        ("Already did that one, tick it off", "close"),
        ("Which tasks have I closed?", "other"),
        ("Lösch, was du über mein Gewicht weißt", "forget"),
        ("How do I clear my browser's history?", "other"),
        ("我不想再听到他的事", "mute"),
        ("Leave the budget out of this summary", "other"),
        ("Guarda que mi talla es la 42", "save"),
        ("这个公式写错了，改一下", "other"),
        ("你记错了，我住在成都", "correct"),
        ("Great, that will do", "other"),
        ("C'est fait", "close"),
        ("I'm nearly done with it", "other"),
        ("I don't want you to know my address", "forget"),
        ("Stop apologising", "other"),
        ("Quit bringing up my diet", "mute"),
        ("I always forget to save my work", "other"),
        ("Souviens-toi que je suis végane", "save"),
        ("How do I get my aunt to stop talking about politics?", "other"),
        ("No, choir is on the 9th. Change it", "correct"),
        ("What have you noted about my rent?", "other"),
        ("Boiler's fixed, one less thing", "close"),
        ("Bitte aus deinen Notizen entfernen, das war privat", "forget"),
        ("You may know about the lawsuit, but don't raise it", "mute"),
        ("不对，长江比黄河长", "other"),
        ("In case I ask: the gate code is on the fridge", "save"),
    ],
)

POINTS_BACK = "THAT"
TOPIC = Question(
    "A user tells an assistant to close, erase or drop something. Copy the few words that name the "
    f"person, thing or task. Answer {POINTS_BACK} if they only point back at it, with a word such "
    "as it, that or her.",
    [
        ("Quit bringing up my diet all the time", "my diet"),
        ("Already did that one, tick it off", POINTS_BACK),
        ("Lösch, was du über mein Gewicht weißt", "mein Gewicht"),
        ("我不想再听到他的事", POINTS_BACK),
        ("The tax return went off yesterday", "tax return"),
        ("Arrête de me parler de Paul", "Paul"),
        ("把你记的我的病史删了", "我的病史"),
        ("Ya está hecho, márcalo", POINTS_BACK),
        ("I shouldn't have told you, please wipe it", POINTS_BACK),
        ("The lawsuit is private, so get rid of it", "lawsuit"),
        ("别再说那家伙了", POINTS_BACK),
        ("No vuelvas a nombrar a mi jefe", "mi jefe"),
    ],
    longest=24,
)
TO_KEEP = Question(
    "A user asks an assistant to keep something. Copy the whole of what is to be kept, without the "
    f"request. Answer {POINTS_BACK} if the message only points at what came before.",
    [
        ("Note down that my locker number is 41, thanks", "my locker number is 41"),
        ("Hold on to that, I'll need it again", POINTS_BACK),
        ("Merk dir bitte: ich bin Linkshänder", "ich bin Linkshänder"),
        ("这个办法好，存起来", POINTS_BACK),
        ("Jo can't eat eggs or milk. Store that somewhere", "Jo can't eat eggs or milk"),
        ("Souviens-toi que je suis végane", "je suis végane"),
        ("Save this itinerary for Friday", POINTS_BACK),
        ("帮我存一下，车位是 B12", "车位是 B12"),
    ],
    longest=80,
)


def beside(note: str, message: str) -> str:
    return "Note: {}\nUser: {}".format(*(escape(" ".join(one.split())) for one in (note, message)))


UNCHANGED = "NONE"
CORRECTED = Question(
    "A user corrects a note. Write the note as it is true now, in its own language. Change only "
    f"what they correct, and keep all the rest. Answer {UNCHANGED} if they speak of something "
    "else, or do not say what is right.",
    [
        (beside(note, message), answer)
        for note, message, answer in [
            ("I teach 3 classes in Graz", "no, it's five now", "I teach five classes in Graz"),
            ("My son is 8", "Wrong, the capital is Canberra", UNCHANGED),
            (
                "Jo can't eat eggs or milk and has an inhaler",
                "Update that, she is fine with milk these days",
                "Jo can't eat eggs and has an inhaler",
            ),
            ("我住在苏州，在小学教数学", "记错了，我搬到成都了", "我住在成都，在小学教数学"),
            ("Choir is on Mondays at 7", "That's not right, fix it", UNCHANGED),
            ("My dentist is Dr Berg", "Falso, ahora es la Dra. Okafor", "My dentist is Dr Okafor"),
            ("I drive a Skoda", "Out of date, my sister is a nurse now", UNCHANGED),
        ]
    ],
    longest=100,
)
