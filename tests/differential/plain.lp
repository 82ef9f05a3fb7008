% A plain search for attacks: ground messages, ground states, and one move at each tick of a clock.
% It shares nothing with rules/*.lp, and is slow on purpose.
%
% Input
%   start(State)                         the threads at first
%   move(Move, Phase)                    with leaves(Move, State) and enters(Move, State)
%   needs(Move, Term), gives(Move, Term) what the attacker must know, and what it hears
%   inserts(Move, Row), reads(Move, Row), misses(Move, Row)
%   raises(Move, Event)
%   computation(Rule, Term)              from each argument(Rule, Term)
%   secret(Query, Term, Phase)
%   forbidden(Query, Event)              unless excused(Query, Event, Other); one for each, if injective(Query)
%   ticks(Count)

#defined needs/2. #defined gives/2. #defined inserts/2. #defined reads/2. #defined misses/2. #defined raises/2.
#defined secret/3. #defined forbidden/2. #defined excused/3. #defined injective/1.

tick(1..Count) :- ticks(Count).
{ made(Move, Tick) : move(Move, _) } 1 :- tick(Tick).
busy(Tick) :- made(_, Tick).
:- busy(Tick), Tick > 1, not busy(Tick - 1).

at(State, 0) :- start(State).
at(State, Tick) :- made(Move, Tick), enters(Move, State).
at(State, Tick) :- at(State, Tick - 1), tick(Tick), not left(State, Tick).
left(State, Tick) :- made(Move, Tick), leaves(Move, State).
:- left(State, Tick), not at(State, Tick - 1).

phase(Phase, Tick) :- made(Move, Tick), move(Move, Phase).
:- phase(Phase, Tick), phase(Later, Tick - 1), Later > Phase.

knows(Term, Tick) :- made(Move, Tick), gives(Move, Term).
knows(Term, Tick) :- knows(Term, Tick - 1), tick(Tick).
knows(Term, Tick) :- computation(Rule, Term), ticks(Count), Tick = 0..Count, knows(Part, Tick) : argument(Rule, Part).
:- made(Move, Tick), needs(Move, Term), not knows(Term, Tick - 1).

stored(Row, Tick) :- made(Move, Tick), inserts(Move, Row).
stored(Row, Tick) :- stored(Row, Tick - 1), tick(Tick).
:- made(Move, Tick), reads(Move, Row), not stored(Row, Tick - 1).
:- made(Move, Tick), misses(Move, Row), stored(Row, Tick - 1).

raised(Event, Tick) :- made(Move, Tick), raises(Move, Event).
attacked(Query) :- secret(Query, Term, Phase), ticks(Count), knows(Term, Count), not phase(Later, _) : move(_, Later), Later > Phase.
attacked(Query) :- forbidden(Query, Event), raised(Event, _), not raised(Other, _) : excused(Query, Event, Other).
attacked(Query) :-
    forbidden(Query, Event), injective(Query),
    #sum { 1, Tick : raised(Event, Tick); -1, Tick : raised(Other, Tick), excused(Query, Event, Other) } > 0.

#show made/2.
