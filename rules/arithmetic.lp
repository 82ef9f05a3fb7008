% A group of prime order, with arithmetic on its exponents (after Giampietro, Sasse and Basin 2026).
%
% No finite search can guess an exponent such as (s1 - s2) / (e1 - e2), so the work is shared. These rules choose the
% run, which operands are equal, what the attacker computes, and what it has at hand each time. They *assume* that the
% arithmetic works out. Elimination then finds the attacker's exponents, or else a few assumptions that cannot hold
% together. Those are forbidden, unless the attacker has more at hand or other operands match, and the search goes on.
%
% Input
%   arithmetic(Node)                 an operator of the group, or of its exponents, heads it; also ground and public
%   operand(Node, Part)              a base or an atom of an exponent, which the algebra does not look into
%   surface(Node, Part)              an operand that may come out: a base of an element, or an atom of an exponent
%   twofold(Variable)                the model uses it both as a base and in an exponent
% Output
%   equation(Node, Other)            assumed: the two are equal
%   computes(Node)                   assumed: the attacker gets it by arithmetic, from each Source that it
%   draws(Node, Source)              has at hand by then
%   matched(Operand, Other)          they are one message; all other operands are independent
%   imposed(Variable)                the attacker does not compute it, so only equations say what it is

#defined arithmetic/1. #defined operand/2. #defined surface/2. #defined twofold/1. #defined tried/1.

% The messages that the algebra is told of: operands, and whatever is set against them.
part(Node, Part) :- operand(Node, Part).
involved(Part) :- active(Node), operand(Node, Part).
involved(Variable) :- value(Variable, Node), arithmetic(Node), not ground(Node).
involved(Node) :- equation(Node, _), not arithmetic(Node).
involved(Node) :- equation(_, Node), not arithmetic(Node).
involved(Atom) :- involved(Sum), holds_part(Sum, Element), plain(Element, Atom).
tied(Variable, Variable) :- involved(Variable), variable(Variable).
tied(Other, Variable) :- link(Other, Peer), tied(Peer, Variable).

% Unification stops at arithmetic, and leaves an equation.
equation(Variable, Node) :- involved(Variable), value(Variable, Node).
equation(Variable, Other) :- involved(Variable), tied(Variable, Other), Variable < Other.
equation(Node, Other) :- same(Node, Other), arithmetic(Node), not variable(Other), not linear(Other, _).
equation(Node, Other) :- same(Node, Other), arithmetic(Other), not variable(Node), not linear(Node, _).

% Some fail at a glance. Two ground terms differ, and arithmetic comes down to no atom but one on its surface.
:- equation(Node, Other), ground(Node), ground(Other).
leaves(Node, Head) :- surface(Node, Part), atom(Part, Head), not ground(Node).
leaves_any(Node) :- surface(Node, Part), not atom(Part, _), not ground(Node).
becomes(Node, Head) :- equation(Node, Atom), arithmetic(Node), atom(Atom, Head).
becomes(Node, Head) :- equation(Atom, Node), arithmetic(Node), atom(Atom, Head).
becomes(Node, Head) :- value(Variable, Node), arithmetic(Node), shape(Variable, Head).
:- becomes(Node, Head), not leaves(Node, Head), not leaves_any(Node).

% Two operands, such as the hashes of two messages, may be made equal.
{ identified(Atom, Other) } :- involved(Atom), involved(Other), compatible(Atom, Other).
equate(Atom, Other) :- identified(Atom, Other).
rivals(Node, Other) :- involved(Node), involved(Other), close(Node, Other), Node < Other.
asked(Node, Other) :- rivals(Node, Other).
matched(Node, Other) :- rivals(Node, Other), alike(Node, Other).

% The attacker may compute a term, pick the value of a variable, or isolate an operand of what it hears.
wanted(Node) :- involved(Node).
{ computes(Node) } :- wanted(Node), arithmetic(Node), not public(Node).
{ computes(Variable) } :- involved(Variable), variable(Variable).
{ computes(Part) } :- active(Node), operand(Node, Part), emitted(Node), emitted(Part), not public(Part).
imposed(Variable) :- involved(Variable), variable(Variable), not computes(Variable).

% It draws on the arithmetic that it has heard, and on the operands that it knows. Since those come first, a message
% never depends on a later challenge, or on its own hash.
source(Node) :- active(Node), arithmetic(Node), emitted(Node), not public(Node).
source(Node) :- involved(Node), not variable(Node).
source(Variable) :- imposed(Variable), not bound(Variable).
source(Variable) :- involved(Variable), twofold(Variable).
{ draws(Node, Source) } :- computes(Node), source(Source).
in_hand(Source) :- source(Source), extracted(Source).
in_hand(Source) :- source(Source), involved(Source), know(Source).
computed(Node) :- computes(Node), in_hand(Source) : draws(Node, Source).

% Variables that are one message are computed together, as early as it can be.
computes(Other) :- computes(Variable), tied(Variable, Other), involved(Variable).
:- tied(Variable, Other), draws(Variable, Source), computes(Other), not draws(Other, Source).

know(Node) :- computed(Node).
extracted(Part) :- computed(Part), involved(Part), emitted(Part).
know(Node) :- matched(Node, Other), know(Other).
know(Other) :- matched(Node, Other), know(Node).

% A variable in arithmetic is no name of the attacker's. It is known once it is computed, and so is its value.
algebraic(Other) :- tied(Other, _).
know(Other) :- tied(Other, Variable), know(Variable).
know(Variable) :- tied(Other, Variable), extracted(Other).
know(Node) :- tied(Variable, Variable), know(Variable), value(Variable, Node).

% Two worlds may differ in whether arithmetic that the attacker has heard can be computed from the rest.
test(recomputes(Node)) :- arithmetic(Node), emitted(Node), not public(Node).
wanted(Node) :- tried(recomputes(Node)).
:- tried(recomputes(Node)), not extracted(Node).
:- tried(recomputes(Node)), not computed(Node).
:- tried(recomputes(Node)), draws(Node, Node).

% First decide what to assume: as little as possible. Then let the attacker have at hand all that it can.
demanding(Step) :- step(Step, _, _), equal(Step, _, _).
demanding(Step) :- step(Step, _, _), choice(Step, _).
demanding(Step) :- step(Step, _, _), needs(Step, Node), intricate(Node).
intricate(Node) :- rigid(Node, _), not data(Node), not public(Node).
intricate(Atom) :- data(Atom), argument(Atom, _, Node), intricate(Node).
#heuristic computes(Node) : rigid(Node, _). [6, false]
#heuristic identified(Atom, Other) : compatible(Atom, Other). [6, false]
#heuristic holds(Step) : demanding(Step). [5@1, false]
#heuristic holds(Step) : step(Step, _, _), not demanding(Step). [4@1, true]
#heuristic uses(Node, Source) : usable(Node, Source). [3@1, false]
#heuristic computes(Variable) : variable(Variable). [3, false]
#heuristic draws(Node, Source) : computes(Node), source(Source). [2, true]

#show equation/2.
#show computes/1.
#show draws/2.
#show matched/2.
#show imposed/1.
