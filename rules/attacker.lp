% What the attacker knows (Dolev and Yao 1983).
%
% Taking messages apart is kept separate from building them: a shortest deduction never opens what it has just built.
%
% Input
%   gives(Case, Node)                the attacker hears this message once the case is met
%   hides(Case, Node)                the case asks that the attacker never learn it
%   emitted(Node)                    part of something that a process or a destructor gives, and no echo of an input
%   public(Atom)                     made of public symbols alone
%   buildable(Atom)                  its head is public
%   data(Atom), private_data(Atom)   it can be taken apart; data can be built as well
%   sure_opening(Case, Source)       a destructor applied to the source, such as decryption: it needs the key
%   opening(Case, Source)            the same, where the source must first take a certain shape
%   ability(Case)                    a destructor applied to whatever the attacker can supply
%   algebraic(Variable)              arithmetic.lp says when it is known
% Output
%   know(Node), extracted(Node)

#defined gives/2. #defined hides/2. #defined emitted/1. #defined public/1. #defined buildable/1. #defined data/1.
#defined private_data/1. #defined sure_opening/2. #defined opening/2. #defined ability/1. #defined algebraic/1.

% Taking apart.
extracted(Node) :- met(Case), gives(Case, Node).
extracted(Node) :- extracted(Atom), data(Atom), argument(Atom, _, Node).
extracted(Node) :- extracted(Atom), private_data(Atom), argument(Atom, _, Node).
extracted(Node) :- extracted(Variable), emitted(Variable), value(Variable, Node), emitted(Node).

opens(Case, Source) :- sure_opening(Case, Source).
opens(Case, Source) :- opening(Case, Source).
holds(Case) :- sure_opening(Case, Source), active(Source).
{ holds(Case) } :- opening(Case, Source), active(Source).
{ holds(Case) } :- ability(Case).

% Building. The attacker chose each variable that has no value.
know(Node) :- extracted(Node).
know(Atom) :- public(Atom).
know(Variable) :- variable(Variable), not bound(Variable), not algebraic(Variable).
know(Variable) :- value(Variable, Node), know(Node), not algebraic(Variable).
know(Atom) :- buildable(Atom), know(Node) : argument(Atom, _, Node).
know(Atom) :- buildable(Atom), form(Atom, Form), holds(Form), know(Node) : argument(Form, _, Node).
{ holds(Form) } :- wanted(Atom), form(Atom, Form).

% What it cannot build, it may replay: it uses an extracted message, and the two must then be equal.
wanted(Node) :- holds(Case), needs(Case, Node).
wanted(Node) :- wanted(Variable), value(Variable, Node).
wanted(Node) :- wanted(Atom), buildable(Atom), not replayed(Atom), argument(Atom, _, Node).
wanted(Node) :- wanted(Atom), buildable(Atom), form(Atom, Form), holds(Form), argument(Form, _, Node).
usable(Atom, Source) :- close(Atom, Source), Atom != Source, emitted(Source), not data(Atom), not public(Atom).
{ uses(Node, Source) : usable(Node, Source) } 1 :- wanted(Node).
replayed(Node) :- uses(Node, _).
equate(Node, Source) :- uses(Node, Source).
know(Node) :- uses(Node, Source), extracted(Source).
:- uses(_, Source), not extracted(Source).

:- holds(Case), hides(Case, Node), know(Node).

#heuristic uses(Node, Source) : usable(Node, Source). [1, false]
