"""Stands in for the built-in model where it is asked small questions."""

import math


class SmallModel:
    """Answers each question by what its material holds. Otherwise it says NONE, or its default."""

    def __init__(self):
        self.answers = []
        self.asked = []

    def will(self, question, answer, given=""):
        """A one-word answer is a word, or the chance of the word that the first example has."""
        self.answers.append((question.instructions, given, answer))

    def material_for(self, question):
        return [material for asked, material in self.asked if asked == question.instructions]

    def post(self, connection, body):
        question = body["messages"][0]["content"]
        material = body["messages"][-1]["content"]
        self.asked.append((question, material))
        fitting = [one for q, given, one in self.answers if q == question and given in material]
        if body.get("logprobs"):
            words = [one["content"] for one in body["messages"] if one["role"] == "assistant"]
            first, second, *_ = dict.fromkeys(words)
            answer = fitting[-1] if fitting else 0.99 if first == "personal" else 0.01
            chances = {answer: 1} if answer in words else {first: answer, second: 1 - answer}
            top = [{"token": word, "logprob": math.log(p)} for word, p in chances.items()]
            choice = {"logprobs": {"content": [{"top_logprobs": top}]}}
        else:
            usual = "NONE" if "NONE" in question else ""
            content = fitting[-1] if fitting else usual
            choice = {"message": {"content": content}, "finish_reason": "stop"}
        return {"choices": [choice], "usage": {"prompt_tokens": 1, "completion_tokens": 1}}
