"""Random histories, in which an owner and a thief take turns."""

import random

from identitylm import NotAllowedError
from identitylm.directory.protocol.history import History
from tests.vectors.stories import (
    ADDRESS,
    Story,
    add,
    day,
    fingerprint,
    publish,
    recover,
    revoke,
    undo,
    vouched,
)

OTHERS, THIEFS = ["c", "d"], ["b", "x", "y"]


def replayed(story):
    return History.of(ADDRESS, story.events, audited=True)


def keys_in(state, history, on):
    return {name for name, key in history.keys.items() if key.state(day(on)) == state}


def attempted(story, history, by, action, today):
    """Return the story and its history with that event, or as they were if it is refused."""
    longer = story.then(by, action, today, waits=True)
    try:
        history.apply(longer.events[-1], audited=True)
    except NotAllowedError:
        return story, replayed(story)
    return longer, history


def struggle(draw):
    """Return the story, and the keys that the owner removed: ever, and without taking it back."""
    story = Story().then("a", publish("first"))
    for name in ("b", *OTHERS):
        story = story.then("a", add(name), 0)
    history, today, ever, removed = replayed(story), 1, set(), set()
    for _ in range(30):
        today += draw.choice([0, 0.25, 0.25, 1])
        by, target = draw.choice(["a", "a", "b", *THIEFS]), draw.choice([*OTHERS * 3, "a", "b"])
        actions = [revoke(target), revoke(target), undo(target), undo()]
        if by != "a":
            actions += [undo(target), add(draw.choice(THIEFS))]
        action = draw.choice(actions)
        longer, history = attempted(story, history, by, action, today)
        if longer is story:
            continue
        story = longer
        if by == "a" and action == revoke(target):
            ever.add(target)
            removed.add(target)
        elif by == "a" and action == undo(target):
            removed.discard(target)
    return story.then("first", recover(1, "b"), today), ever, removed


def test_a_recovery_keeps_each_of_the_owners_removals_and_drops_the_thiefs_that_wait():
    revived = 0
    for seed in range(150):
        story, ever, removed = struggle(random.Random(seed))
        before, after = (
            keys_in("active", replayed(each), 99) for each in (Story(story.events[:-1]), story)
        )
        assert after.isdisjoint(map(fingerprint, {*removed, *THIEFS})), seed
        today = (story.events[-1].time - day(0)) / (day(1) - day(0))
        lost = keys_in("revoked", replayed(Story(story.events[:-1])), today)
        assert after >= set(map(fingerprint, {"a", *OTHERS} - ever)) - lost, seed
        assert after.isdisjoint(lost), seed
        revived += not before.isdisjoint(map(fingerprint, removed - {"b"}))
    assert revived > 20, "the thief must often have lifted a removal of the owner's"


def test_no_event_takes_a_key_out_of_revoked():
    names, voided = ["a", "b", "m", *OTHERS, "x"], 0
    for seed in range(200):
        draw = random.Random(seed)
        story = Story().then("a", publish("first")).then("m", publish("second"), 0, waits=True)
        for name in ("b", *OTHERS):
            story = story.then("a", add(name), 0)
        history, today = replayed(story), 7
        for _ in range(25):
            today += draw.choice([0, 1, 7])
            by, target, since = draw.choice(names), draw.choice(names), draw.randint(0, today)
            by, action = draw.choice([
                *[(by, revoke(target))] * 3,
                (by, undo(target)),
                (by, undo()),
                (by, add(target)),
                (target, vouched(target)),
                ("first", recover(since, target)),
                ("second", recover(since)),
            ])  # fmt: skip
            before = keys_in("revoked", history, today)
            story, history = attempted(story, history, by, action, today)
            assert before <= keys_in("revoked", history, today), seed
        voided += any(
            key.stays_revoked and any(removal.act.is_void for removal in key.removals)
            for key in history.keys.values()
        )
    assert voided > 20, "a recovery must often have voided the removal of a revoked key"
