"""What every agent that goes to a goal does, whoever chooses its moves: arriving, and giving up."""

from abc import abstractmethod

from robot_ql.navigation.actions import Action, ActionResult, ActionStatus, Decision, Dock, Ending, Halt, Park
from robot_ql.navigation.goal import Goal
from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.routing.trip_state import TripState, news_of
from robot_ql.tasks.agent import Agent


class GoalAgent(Agent):
    """Makes the moves that a subclass chooses. At the goal it stops, parks or docks, and checks its pose."""

    def __init__(self, routes: RouteMDP, goal: Goal, trip: TripState, most_decisions: int) -> None:
        super().__init__(trip)
        self._routes, self._graph, self._goal = routes, routes.graph, goal
        self._arrivals = routes.graph.arrivals(goal.room)
        self._decisions_left = most_decisions
        self._looked_again = False
        self._verdict: Ending | None = None
        self._news = ""

    @abstractmethod
    def _next_move(self) -> int | None:
        """None at the goal, or if no way is left."""

    def _rethink(self) -> None:
        """Which ways are open has changed."""

    def decide(self) -> Decision | Ending:
        trip, goal = self.trip, self._goal
        if ending := trip.ending or self._verdict:
            return ending
        self._decisions_left -= 1
        move = self._next_move()
        if move is None and self._arrivals[trip.place]:
            news, self._news = self._news, ""
            return Decision(Dock() if goal.dock else Park(goal.point, goal.heading) if goal.point else Halt(), news)
        if move is None and not self._looked_again and (trip.seen.shut or trip.seen.blocked_places):
            # One look can be wrong, people open doors, and to a robot in the wrong room every wall is a shut door.
            self._looked_again = True
            trip.look_again()
            self._rethink()
            news, self._news = self._news, ""
            return Decision(Halt(look="always"), f"{news}; no way is left, so it checks its pose and tries once more")
        if move is None or self._decisions_left < 0:
            return Decision(Halt(), self._news)
        return self._make(move)

    def observe(self, action: Action, result: ActionResult) -> None:
        trip, status, was_there = self.trip, result.status, self._arrivals[self.trip.place]
        if trip.observe(action, result):
            self._rethink()
            self._news = news_of(self._routes, result)
            self._looked_again &= status != ActionStatus.MOVED
        elif status in (ActionStatus.INTERRUPTED, ActionStatus.DIVERTED):
            pass
        elif isinstance(action, Dock):
            self._verdict = Ending.DOCKED if status == ActionStatus.DONE else Ending.STUCK
        elif isinstance(action, Park):
            endings = {ActionStatus.DONE: Ending.ARRIVED, ActionStatus.AMBIGUOUS: Ending.LOST}
            self._verdict = endings.get(status, trip.gave_up)
        elif action == Halt():
            gave_up = Ending.STUCK if self._decisions_left < 0 else trip.gave_up
            if status == ActionStatus.DONE:
                self._verdict = Ending.ARRIVED if was_there else gave_up
            else:
                self._verdict = Ending.LOST if was_there or self._arrivals[trip.place] else gave_up

    def _make(self, move: int) -> Decision:
        news, self._news = self._news, ""
        return Decision(self._graph.action(move, self._routes.plan, self.trip.seen.shut, self._goal.room), news)

    def _no_way_left(self) -> bool:
        """By the plan, and the ways that this trip has found shut."""
        seen = self.trip.seen
        if not (seen.shut or seen.blocked_places):
            return not len(self._graph.moves_from(self.trip.place))
        # The state of having found a door shut has only the room's other doors, which is all that is wanted here.
        return not self._routes.useful_moves(self._arrivals, seen)[self._graph.moves_from(self.trip.place)].any()
