"""Put the table's questions to whoever sits at the terminal."""

import sys
from collections.abc import Sequence

import typer

from graftwise.api.study import Study
from graftwise.questions import Answer, Question, unanswered

ONE_BY_ONE = "Some are: ask me about each"
ABOUT_LEAKS = ("leak", "later columns")


def is_attended() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def settle(study: Study) -> None:
    """Ask until nothing is open. Each answer can bring a question or take one away."""
    while questions := study.check().questions:
        # Leaving out a leak can take away the question about the rest, so those go together.
        together = questions[0].topic in ABOUT_LEAKS
        due = [own for own in questions if own.topic in ABOUT_LEAKS] if together else questions[:1]
        later = len(questions) - len(due)
        while due:
            answer = _ask(due.pop(0), len(due) + later, questions)
            due[:0] = answer.questions
            if answer.settings:
                study.answer(answer, save=True)
        print(f"Kept in {study.file or 'the study.toml of the run folder'}.")


def _ask(question: Question, more: int, questions: Sequence[Question]) -> Answer:
    """`questions` are listed if the user stops, or gives an answer that settles nothing."""
    print(f"\n{question.text}", *([f"({more} more to come)"] if more else []))
    print(question.evidence)
    for number, answer in enumerate(question.answers, 1):
        print(f"  {number}. {ONE_BY_ONE if answer.questions else answer.label}")
    print("  0. Stop here, and list the questions")
    last = len(question.answers)
    while not 0 <= (number := typer.prompt("Your answer", type=int)) <= last:
        print(f"Give a number from 0 to {last}.")
    chosen = question.answers[number - 1] if number else None
    if not chosen or not (chosen.settings or chosen.questions):
        raise unanswered(questions)
    return chosen
