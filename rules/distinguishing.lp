% The tests by which an attacker could tell one world from another (Abadi and Cortier 2006; Cortier and Delaune 2012).
%
% Two worlds differ when one of them passes a test that the other, given the same recipes, fails. A test is a
% coincidence: a step runs, a destructor succeeds, or two recipes give one message. An answer set is a run of one world
% in which one test passes. The kernel then values the recipes of that run in the other world.
%
% Whatever passes with a free choice of messages passes with every particular choice, so only the least runs matter
% (Chadha, Ciobaca and Kremer 2012). An answer covers all those that rely on more than it does.
%
% Input
%   observable(Step)                 the attacker, or another thread, may notice that it has run
%   unreduced(Option)                the option in which no equation rewrites a term
% Output
%   tried(Test)                      the test that passes
%   relies(Fact)                     the test, and the steps and equations that it takes
%   balanced(Node, Other, Group)     the equations of sums, whose other solutions give a run just as good

#defined observable/1. #defined unreduced/1.

1 { tried(Test) : test(Test) } 1.

% A step runs, a statement has one of its outcomes, or a destructor succeeds.
test(meets(Step)) :- observable(Step).
test(meets(Option)) :- option(_, Option), equal(Option, _, _), not unreduced(Option).
test(meets(Case)) :- opens(Case, _).
test(meets(Case)) :- ability(Case).
:- tried(meets(Case)), not met(Case).

% One message is taken out in two ways.
way(Node, Case) :- gives(Case, Node).
way(Node, (Atom, Index)) :- emitted(Atom), data(Atom), argument(Atom, Index, Node).
way(Node, (Atom, Index)) :- emitted(Atom), private_data(Atom), argument(Atom, Index, Node).
taken(Node, Case) :- gives(Case, Node), met(Case).
taken(Node, (Atom, Index)) :- way(Node, (Atom, Index)), extracted(Atom).
taken(Node, Variable) :- extracted(Variable), emitted(Variable), value(Variable, Node), emitted(Node).
test(repeats(Node)) :- emitted(Node), taken(Node, _), not public(Node).
{ compared(Way) : taken(Node, Way) } :- tried(repeats(Node)).
:- tried(repeats(_)), #count { Way : compared(Way) } != 2.

% Two messages that were taken out are equal.
test(equals(Node, Other)) :- usable(Node, Other), emitted(Node), Node < Other.
equate(Node, Other) :- tried(equals(Node, Other)).
:- tried(equals(Node, _)), not extracted(Node).
:- tried(equals(_, Other)), not extracted(Other).

% A message that was taken out can also be built from its arguments.
built(Atom) :- buildable(Atom), know(Node) : argument(Atom, _, Node).
built(Atom) :- buildable(Atom), form(Atom, Form), holds(Form), know(Node) : argument(Form, _, Node).
test(rebuilds(Atom)) :- emitted(Atom), buildable(Atom).
wanted(Atom) :- tried(rebuilds(Atom)).
:- tried(rebuilds(Atom)), not extracted(Atom).
:- tried(rebuilds(Atom)), not built(Atom).

% Some sums that were taken out add up to elements that the attacker has without the help of a sum.
% An element that came out of a sum would not do: it cancels in every world.
test(cancels(Group)) :- public_operator(Group).
weight(Group, Times) :- times(Group, Times).
weight(Group, -Times) :- times(Group, Times), laws(Group, monoid).
{ added(Sum, Times) : weight(Group, Times) } 1 :- tried(cancels(Group)), linear(Sum, Group), generator(Sum).
:- tried(cancels(_)), not added(_, _).
:- added(Sum, _), not extracted(Sum).

contributes(Sum, Element, Times * Own) :-
    added(Sum, Times), linear(Sum, Group), coefficient(Sum, Element, Own), element(Element, Group).
remains(Element) :-
    element(Element, Group), laws(Group, xor), Count = #count { Sum : contributes(Sum, Element, _) }, Count \ 2 = 1.
remains(Element) :-
    element(Element, Group), not laws(Group, xor), #sum { Times, Sum : contributes(Sum, Element, Times) } != 0.

apart(Atom) :- taken(Atom, _).
apart(Atom) :- built(Atom).
apart(Atom) :- uses(Atom, Source), taken(Source, _).
at_hand(First) :- plain(Element, Atom), apart(Atom), stands_for(First, Element).
at_hand(First) :- image(Word, Element, Image), at_hand(Element), applies(Word), stands_for(First, Image).
:- remains(Element), not at_hand(Element).

% What the run relies on. With these false wherever they can be, the least runs come first.
relies(test(Test)) :- tried(Test).
relies(compared(Way)) :- compared(Way).
relies(added(Sum)) :- added(Sum, _).
relies(case(Step)) :- holds(Step), step(Step, _, _).
relies(case(Case)) :- holds(Case), equal(Case, _, _), not unreduced(Case).
relies(uses(Node, Source)) :- uses(Node, Source).

#heuristic holds(Step) : step(Step, _, _). [4@5, false]
#heuristic relies(case(Case)) : equal(Case, _, _), not step(Case, _, _). [3, false]
#heuristic uses(Node, Source) : usable(Node, Source). [3@5, false]
#heuristic relies(added(Sum)) : linear(Sum, _). [2, false]

#show tried/1.
#show relies/1.
#show balanced/3.
