"""A run that links two sessions of one identity, confirmed on the query that `elench privacy` encodes.

The attacker relays one honest session, and then a second, in which it may replace a message by one of the first.
For anonymity, the sessions are those of the known identity.
"""

from contextlib import suppress
from random import Random

from elench.engine.analyses.privacy.encoding import Encoding, encode
from elench.engine.kernel.machine import Machine
from elench.engine.kernel.proofs.conditions import required
from elench.engine.kernel.replay import replay
from elench.engine.kernel.schedule import Action, Rejected
from elench.engine.language.model import process as pi
from tests.planted.algebra import Algebra, Stuck, problem_of
from tests.planted.confirm import REFUSALS, Planted
from tests.planted.draft import Draft, Expr, Privacy
from tests.planted.knowledge import Knowledge
from tests.planted.library import LAYERS, words
from tests.planted.parties import leaky_protocol
from tests.planted.printing import printed

_FLAGS = ((), (), (), ("ideal-semantic",), ("ideal-syntaxic",))
_PEELS = tuple(dict.fromkeys(peel for layer in LAYERS.values() for peel in layer.peels))
# Pairs of a message of the second session and the message of the first that takes its place.
_REPLAYS = (None, (0, 0), (1, 1), (2, 2), (2, 1))


class _Informed(Knowledge):
    """The attacker is given the names of the known identity, which the library does not have."""

    def composed(self, value, depth=2):
        return Expr(value.head.name) if value.head.tag == "#known" else super().composed(value, depth)


class _Relay:
    """`identity` is the thread whose sessions are run."""

    def __init__(self, problem, process, identity):
        self.machine, self.algebra, self.actions = Machine(problem, process), Algebra(problem), []
        self.identity = identity

    def _act(self, kind, thread, *recipes):
        channel = self.machine.state(thread).node.channel.head()
        self.actions.append(Action(kind, thread, (channel, *recipes)))
        self.machine.perform(self.actions[-1])

    def _said(self, thread):
        """The handle of the first output that the thread now makes, if any."""
        heard = []
        while isinstance(self.machine.state(thread).node, pi.Output):
            self._act("send", thread)
            heard.append(self.machine.steps[-1].heard)
        return heard[0] if heard else None

    def session(self, copy, replaced):
        """The handles of the messages that were delivered."""
        delivered, message = [], self._said((*self.identity, copy, 0))
        while message := replaced.get(len(delivered), message):
            thread = *self.identity, copy, 1 - len(delivered) % 2
            if not isinstance(self.machine.state(thread).node, pi.Input):
                break
            self._act("receive", thread, message)
            delivered.append(message)
            message = self._said(thread)
        return delivered

    def tests(self):
        peels = [each for each in _PEELS if words(each) <= {"m", "k", *self.algebra.symbols}]
        knowledge, handles = _Informed(self.algebra, Random(0), peels), {}
        for at, (handle, value) in enumerate(self.machine.heard.items()):
            handles[f"#{at}"] = handle
            knowledge.learn(value, Expr(f"#{at}", type=value.type))
        pairs = dict.fromkeys(knowledge.equalities())
        return [Action("test", recipes=tuple(self.algebra.term(each, handles) for each in pair)) for pair in pairs]


def _schedule(problem, query, replayed):
    # With an `id` name, the known identity is the second branch, and the others are copies in the first.
    has_known = any(each.kind == "anonymity" for each in problem.model.queries)
    relay = _Relay(problem, query.claim.process, (0, 1) if has_known and query.kind != "anonymity" else (1,))
    first = relay.session(1, {})
    if replayed and replayed[0] >= len(first):
        raise Rejected("the protocol has no such message")
    relay.session(2, {replayed[0]: first[replayed[1]]} if replayed else {})
    return Action("side"), *relay.actions, *relay.tests()


def linked(draft):
    """Raises one of the `REFUSALS` unless some run links two sessions."""
    text, privacy = printed(draft)[0], draft.privacy
    # Older versions give a failing `if` one meaning only.
    meaning = [privacy.failing_if] if "twins" in Encoding._fields else []
    encoding = encode(problem_of(text), privacy.flags, *meaning)
    problem, queries = encoding.problem, encoding.problem.model.queries
    for at in reversed(encoding.conclusions):
        for replayed in _REPLAYS:
            with suppress(Rejected):
                schedule = _schedule(problem, queries[at], replayed)
                replay(problem, queries[at], schedule)
                return Planted(text, problem, (at,), schedule, draft, tuple(map(tuple, required(queries, at))))
    raise Rejected("no run links two sessions")


def planted_link(author):
    """A leak may be one that this attacker cannot use, so there are several tries."""
    leak = author.features[1]
    for _ in range(4):
        meanings = (None, "blocks") if leak == "failing condition" else (None, None, "blocks", "else")
        privacy = Privacy(leak, author.rng.choice(_FLAGS), author.rng.choice(meanings))
        with suppress(Stuck, *REFUSALS):
            return linked(Draft(leaky_protocol(author), (), privacy=privacy))
    raise Stuck
