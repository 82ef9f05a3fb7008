% Exclusive or, abelian groups, and associative and commutative operators, with their homomorphisms.
%
% The value of a sum is a vector over elements. The solver guesses the vector of each variable that occurs in a sum,
% which elements are equal, and a few `slots`: combinations of extracted sums that leave what the attacker is after.
%
% Input
%   laws(Group, Kind)                Kind is xor, group or monoid; also has_zero(Group) and public_operator(Group)
%   sum(Node, Group)                 the total of its summand(Node, Index, Word, Part, Times); also ground_sum(Node)
%   open_sum(Node, Group, Variable)  that variable's value as a vector
%   element(Element, Group)          plain(Element, Atom), or wrapped(Element, Atom) in homomorphisms
%   inside(Element, Node)            its atom, and the keys of its homomorphisms
%   own(Atom)                        a name of the attacker's
%   word(Word, Group)                homomorphisms applied in a row to that group; key(Word, Node), public_word(Word)
%   image(Word, Element, Image)
%   mergeable(Element, Other, Case)  they are equal if the case holds
%   reduced(Sum)                     it holds a message of the attacker's, and an opening gives what is left without that
%   slots(Count)
% Output
%   coefficient(Node, Element, Times)

#defined laws/2. #defined has_zero/1. #defined public_operator/1. #defined sum/2. #defined summand/5.
#defined ground_sum/1. #defined open_sum/3. #defined element/2. #defined plain/2. #defined wrapped/2.
#defined inside/2. #defined own/1. #defined word/2. #defined key/2. #defined public_word/1. #defined image/3.
#defined mergeable/3. #defined reduced/1. #defined slots/1.

times(Group, 1) :- laws(Group, xor).
times(Group, (1; 2)) :- laws(Group, monoid).
times(Group, (-2; -1; 1; 2)) :- laws(Group, group).
% To cancel a summand that the model itself repeats more often, the attacker must be able to repeat it as often.
often(Group, |Times|) :- sum(Sum, Group), summand(Sum, _, _, _, Times), |Times| > 2.
times(Group, Times) :- often(Group, Times).
times(Group, -Times) :- often(Group, Times), laws(Group, group).
linear(Node, Group) :- sum(Node, Group).
linear(Node, Group) :- open_sum(Node, Group, _).

part(Sum, Part) :- summand(Sum, _, _, Part, _).
part(Sum, Key) :- summand(Sum, _, Word, _, _), key(Word, Key).
part(Sum, Variable) :- open_sum(Sum, _, Variable).
active(Atom) :- own(Atom).
value(Variable, Sum) :- open_sum(Sum, _, Variable), active(Sum).
present(Element) :- element(Element, _), active(Node) : inside(Element, Node).

% Of equal elements, the first stands for them all.
{ merged(Element, Other) : mergeable(Element, Other, _), present(Other) } 1 :- present(Element).
holds(Case) :- merged(Element, Other), mergeable(Element, Other, Case).
absorbed(Element) :- merged(Element, _).
:- merged(_, Other), absorbed(Other).
stands_for(Element, Element) :- element(Element, _), not absorbed(Element).
stands_for(Other, Element) :- merged(Element, Other).

% The vectors of variables and atoms.
{ share(Sum, Element, Times) : times(Group, Times) } 1 :-
    open_sum(Sum, Group, _), active(Sum), element(Element, Group), present(Element), not absorbed(Element).
:- open_sum(Sum, Group, _), active(Sum), not has_zero(Group), not share(Sum, _, _).
base(Sum, Element, Times) :- share(Sum, Element, Times).
base(Atom, First, 1) :- plain(Element, Atom), stands_for(First, Element).

% The vectors of sums. A variable may not hold an element whose image is outside the basis.
adds(Sum, (Index, Element), Element, Times * Own) :-
    summand(Sum, Index, plain, Part, Times), base(Part, Element, Own), sum(Sum, Group), element(Element, Group).
adds(Sum, (Index, Element), First, Times * Own) :-
    summand(Sum, Index, Word, Part, Times), base(Part, Element, Own), image(Word, Element, Image),
    stands_for(First, Image).
:- summand(Sum, _, Word, Part, _), active(Sum), word(Word, Group), base(Part, Element, _), element(Element, Group),
    not image(Word, Element, _).
touched(Sum, Element) :- adds(Sum, _, Element, _).
may_touch(Sum, Element, Kind) :- touched(Sum, Element), sum(Sum, Group), laws(Group, Kind).
total(Sum, Element, 1) :-
    may_touch(Sum, Element, xor), Count = #count { Part : adds(Sum, Part, Element, _) }, Count \ 2 = 1.
total(Sum, Element, Total) :-
    may_touch(Sum, Element, Kind), Kind != xor, Total = #sum { Times, Part : adds(Sum, Part, Element, Times) },
    Total != 0.
coefficient(Node, Element, Times) :- base(Node, Element, Times).
coefficient(Sum, Element, Times) :- total(Sum, Element, Times).
holds_part(Sum, Element) :- coefficient(Sum, Element, _), linear(Sum, Group), element(Element, Group).

% The elements that a node could hold. This is known before the search, and keeps the program small.
may_become(Element, Element) :- element(Element, _).
may_become(Element, First) :- mergeable(Element, First, _).
may_hold(Sum, Element) :- open_sum(Sum, Group, _), element(Element, Group).
may_hold(Atom, First) :- plain(Element, Atom), may_become(Element, First).
may_hold(Sum, Element) :- summand(Sum, _, plain, Part, _), may_hold(Part, Element).
may_hold(Sum, First) :-
    summand(Sum, _, Word, Part, _), may_hold(Part, Element), image(Word, Element, Image), may_become(Image, First).
spans(Sum, Element) :- may_hold(Sum, Element), linear(Sum, Group), element(Element, Group).

% A sum that equals something has the same vector. A sum of another group counts as an atom.
same(Sum, Node) :- value(Variable, Sum), linear(Sum, _), value(Variable, Node), Sum < Node.
same(Node, Sum) :- value(Variable, Sum), linear(Sum, _), value(Variable, Node), Sum > Node.
counted(Node, Group) :- linear(Node, Group).
counted(Atom, Group) :- plain(Element, Atom), element(Element, Group).
mixed(Node, Other) :- same(Node, Other), linear(Node, _), rigid(Other, _).
mixed(Node, Other) :- same(Node, Other), linear(Other, _), rigid(Node, _).
1 { balanced(Node, Other, Group) : counted(Node, Group), counted(Other, Group), linear(Either, Group), Either = (Node; Other) } 1 :-
    mixed(Node, Other).
:- balanced(Node, Other, Group), element(Element, Group), coefficient(Node, Element, Times),
    not coefficient(Other, Element, Times).
:- balanced(Node, Other, Group), element(Element, Group), coefficient(Other, Element, Times),
    not coefficient(Node, Element, Times).

% A sum contains only the elements that do not cancel.
#edge (Sum, Node) : holds_part(Sum, Element), inside(Element, Node), active(Sum), not ground(Node).

fixed(Node) :- ground(Node).
fixed(Sum) :- ground_sum(Sum).
unfixed(Node, Group) :- counted(Node, Group), not fixed(Node).
paired(Sum, Node, Group; Node, Sum, Group) :- unfixed(Sum, Group), linear(Sum, Group), counted(Node, Group).
paired(Sum, Node, Group; Node, Sum, Group) :- unfixed(Node, Group), linear(Sum, Group).
close(Node, Other) :- paired(Node, Other, _).
uneven(Node, Other) :- asked(Node, Other), paired(Node, Other, Group), element(Element, Group),
    coefficient(Node, Element, Times), not coefficient(Other, Element, Times).
uneven(Node, Other) :- asked(Node, Other), paired(Node, Other, Group), element(Element, Group),
    coefficient(Other, Element, Times), not coefficient(Node, Element, Times).
alike(Node, Other) :- asked(Node, Other), paired(Node, Other, _), not uneven(Node, Other).

% The attacker builds a sum from its summands, or from its elements.
wanted(Node) :- present(Element), inside(Element, Node).
known(First) :- plain(Element, Atom), know(Atom), stands_for(First, Element).
applies(Word) :- public_word(Word), know(Key) : key(Word, Key).
applies(plain).
known(First) :- image(Word, Element, Image), known(Element), applies(Word), stands_for(First, Image).
known(Element) :- merged(Element, First), known(First).
supplied(Sum, Element) :- spans(Sum, Element), not holds_part(Sum, Element).
supplied(Sum, Element) :- holds_part(Sum, Element), known(Element).
combinable(Sum) :- linear(Sum, Group), public_operator(Group).
combinable(Sum) :- linear(Sum, Group), not public_operator(Group), { holds_part(Sum, Element) } 1.
know(Sum) :- combinable(Sum), active(Sum), supplied(Sum, Element) : spans(Sum, Element).
know(Sum) :- open_sum(Sum, _, Variable), know(Variable), active(Sum).
know(Sum) :-
    sum(Sum, Group), public_operator(Group), summand(Sum, _, _, _, _);
    know(Part) : summand(Sum, _, _, Part, _);
    applies(Word) : summand(Sum, _, Word, _, _).

% An extracted sum whose other elements are known gives up the last one.
generator(Sum) :- linear(Sum, _), emitted(Sum), not reduced(Sum).
alone(Sum, Element) :-
    extracted(Sum), not reduced(Sum), linear(Sum, Group), coefficient(Sum, Element, (1; -1)), element(Element, Group), combinable(Sum),
    laws(Group, (xor; group)); supplied(Sum, Other) : spans(Sum, Other), Other != Element.
obtained(Element) :- alone(_, Element).
obtained(Element) :-
    extracted(Sum), linear(Sum, Group), laws(Group, monoid), coefficient(Sum, Element, 1), element(Element, Group),
    { holds_part(Sum, Other) } 1.
known(Element) :- obtained(Element).
extracted(Atom) :- obtained(First), stands_for(First, Element), plain(Element, Atom).

% Anything else takes a slot. What is left of its aim, less its members, must be known elements.
slot(1..Count) :- slots(Count), laws(Group, _), public_operator(Group).
target(Sum, Group) :- linear(Sum, Group), public_operator(Group).
target(Element, Group) :- element(Element, Group), public_operator(Group), not laws(Group, monoid).
{ aim(Slot, Target) : target(Target, _) } 1 :- slot(Slot).
:- aim(_, Sum), linear(Sum, _), not wanted(Sum).
:- aim(_, Element), element(Element, _), not present(Element).
:- aim(_, Element), absorbed(Element).
aims_in(Slot, Group) :- aim(Slot, Target), target(Target, Group).
:- aims_in(Slot, _), Slot > 1, not aims_in(Slot - 1, _).
{ member(Slot, Sum, Times) : times(Group, Times) } 1 :- aims_in(Slot, Group), linear(Sum, Group), generator(Sum), extracted(Sum).
:- aims_in(Slot, _), not member(Slot, _, _).

sought(Slot, Element, 1) :- aim(Slot, Element), element(Element, _).
sought(Slot, Element, Times) :-
    aim(Slot, Sum), linear(Sum, Group), coefficient(Sum, Element, Times), element(Element, Group).
brings(Slot, Sum, Element, Times * Own) :-
    member(Slot, Sum, Times), linear(Sum, Group), coefficient(Sum, Element, Own), element(Element, Group).
left(Slot, Element) :-
    slot(Slot), element(Element, Group), laws(Group, xor), Count \ 2 = 1,
    Count = #count { aim : sought(Slot, Element, _); Sum : brings(Slot, Sum, Element, _) }.
left(Slot, Element) :-
    slot(Slot), element(Element, Group), not laws(Group, xor),
    #sum { Times, aim : sought(Slot, Element, Times); -Times, Sum : brings(Slot, Sum, Element, Times) } != 0.
:- slot(Slot), element(Element, Group), laws(Group, monoid),
    #sum { Times, aim : sought(Slot, Element, Times); -Times, Sum : brings(Slot, Sum, Element, Times) } < 0.

:- aim(Slot, Element), left(Slot, Element).
cleared(Slot, Element) :- slot(Slot), element(Element, _), not left(Slot, Element).
cleared(Slot, Element) :- slot(Slot), known(Element).
gathered(Slot, Sum) :- slot(Slot), generator(Sum), not member(Slot, Sum, _).
gathered(Slot, Sum) :- slot(Slot), generator(Sum), extracted(Sum).
filled(Slot) :-
    slot(Slot); cleared(Slot, Element) : element(Element, _); gathered(Slot, Sum) : generator(Sum).
:- aims_in(Slot, _), not filled(Slot).
know(Sum) :- aim(Slot, Sum), linear(Sum, _), filled(Slot).
obtained(Element) :- aim(Slot, Element), filled(Slot), brings(Slot, _, Element, _).

#heuristic share(Sum, Element, Times) : open_sum(Sum, Group, _), element(Element, Group), times(Group, Times). [1, false]
#heuristic aim(Slot, Target) : slot(Slot), target(Target, _). [2, false]
#heuristic merged(Element, Other) : mergeable(Element, Other, _). [1, false]

#show coefficient(Sum, Element, Times) : coefficient(Sum, Element, Times), linear(Sum, Group), element(Element, Group).
