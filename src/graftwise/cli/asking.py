"""Put the table's questions to whoever sits at the terminal."""

import sys
from collections.abc import Sequence

import typer

from graftwise.api.study import Study
from graftwise.questions import Answer, Question, unanswered


def is_attended() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def settle(study: Study) -> None:
    """Ask until nothing is open. Each answer can bring a question or take one away."""
    while questions := study.check().questions:
        answer = _ask(questions)
        study.answer(answer, save=True)
        print(f"Kept in {study.file or 'the study.toml of the run folder'}.")


def _ask(questions: Sequence[Question]) -> Answer:
    question, more = questions[0], len(questions) - 1
    print(f"\n{question.text}", *([f"({more} more to come)"] if more else []))
    print(question.evidence)
    for number, answer in enumerate(question.answers, 1):
        print(f"  {number}. {answer.label}")
    print("  0. Stop here, and list the questions")
    last = len(question.answers)
    while not 0 <= (number := typer.prompt("Your answer", type=int)) <= last:
        print(f"Give a number from 0 to {last}.")
    if not number or not question.answers[number - 1].settings:
        raise unanswered(questions)
    return question.answers[number - 1]
