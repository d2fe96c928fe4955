"""Find each student's row in a gradebook. A doubtful match is no match."""

import re
import unicodedata
from collections import Counter, defaultdict

from grader.classroom.gradebook.exports import Export
from grader.classroom.results import Download, Owner
from grader.errors import UsageError


def match_students(download: Download, export: Export) -> dict[Owner, str]:
    """The gradebook's id for each student who has exactly one."""
    if download.layout == "anonymous Canvas":
        raise UsageError(
            "The submissions are anonymous, and Canvas's gradebook export does not hold their ids. "
            "Grade without --gradebook, and enter the marks from grades.csv in SpeedGrader."
        )
    ids = {person.id for person in export.people}
    known_as = defaultdict(set)
    for person in export.people:
        for alias in filter(None, person.aliases):
            for spelling in spellings(alias) | spellings(alias.partition("@")[0]):
                known_as[spelling].add(person.id)

    by_id = {}
    by_name = {}
    for owner in {submission.owner for submission in download.submissions}:
        name, id = owner
        if id and download.layout == export.platform:
            if id in ids:
                by_id[owner] = id
            continue
        candidates = {found for spelling in spellings(name) for found in known_as[spelling]}
        if len(candidates) == 1:
            by_name[owner] = candidates.pop()

    claims = Counter([*by_id.values(), *by_name.values()])
    return by_id | {owner: id for owner, id in by_name.items() if claims[id] == 1}


def spellings(name: str) -> set[str]:
    """Forms that "Last, First", "first_last" and "lastfirst" have in common."""
    words = re.findall(r"[^\s,._@-]+", unicodedata.normalize("NFKC", name).casefold())
    return {"".join(words), " ".join(sorted(words))} - {""}
