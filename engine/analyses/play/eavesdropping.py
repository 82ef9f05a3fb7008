"""The honest run as the attacker would hear it, which is the usual place from which to start an attack."""

from __future__ import annotations

from dataclasses import replace

from elench.engine.analyses.play.data import Answer
from elench.engine.analyses.play.state import Stage, knowledge_of, replaced
from elench.engine.analyses.play.written import written
from elench.engine.analyses.simulate import simulated
from elench.engine.kernel.machine import Machine
from elench.engine.kernel.schedule import Action, Rejected, is_public_term
from elench.engine.terms.term import Term


def overheard(stage: Stage) -> Answer:
    """The honest run, in which each message on a channel that the attacker has goes through the attacker."""
    machine = stage.machines()[0]
    problem = stage.problem._replace(model=replace(stage.problem.model, process=machine.root))
    simulation, actions = simulated(problem), list[Action]()
    renamed: dict[Term, Term] = {}  # the attacker hears more than the network did, so the handles change

    def made(action: Action) -> None:
        machine.perform(action)
        actions.append(action)

    ending = simulation.ending()
    try:
        for step in simulation.steps:
            if action := step.action:
                recipes = tuple(replaced(each, renamed) for each in action.recipes)
                if action.kind == "pass" and step.channel and not recipes:
                    recipes = _recipes_for(stage, machine, step.channel)
                is_relayed = action.kind == "pass" and recipes and not problem.model.passive
                made(Action("send", action.thread, recipes) if is_relayed else action._replace(recipes=recipes))
                if (heard := machine.steps[-1].heard) and step.heard:
                    renamed[step.heard] = heard
                if heard and is_relayed:
                    made(Action("receive", action.partners[0], (*recipes, heard)))
    except Rejected as refusal:
        ending = (f"It is cut short, since {refusal}.",)
    return Answer(True, "This is the honest run, as the attacker hears it.", ending, run=written(problem, (*actions,)))


def _recipes_for(stage: Stage, machine: Machine, channel: Term) -> tuple[Term, ...]:
    recipe = channel if is_public_term(channel) else knowledge_of(stage.problem, machine).recipe(channel)
    return () if recipe is None else (recipe,)
