"""The `go` task, behind the Task interface."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Pose
from robot_ql.navigation.goal import Goal, GoalName
from robot_ql.routing.experience import Experience
from robot_ql.routing.graph import Graph
from robot_ql.routing.graph_builders import cell_graph, door_graph, room_graph
from robot_ql.routing.records import EpisodeRecord
from robot_ql.routing.rewards import TEXTBOOK_REWARD
from robot_ql.routing.route_mdp import RouteMDP, bare_routes, best_move
from robot_ql.tasks.agent import Policy
from robot_ql.tasks.description import Description, QByName, Update
from robot_ql.tasks.go.agent import GoPolicy
from robot_ql.tasks.go.exploration import exploring_trips
from robot_ql.tasks.go.own_reward import of_matrix, tabulate
from robot_ql.tasks.recipe import Recipe
from robot_ql.tasks.task import Task, TrainingTrip, ValueTable

MAX_VALUES = 20_000_000
_MOST_STATES_PRINTED = 150
# Undiscounted, a function that pays only on arrival would value every way alike.
_FUNCTION_GAMMA = 0.99


class GoTask(Task):
    """Get to a room, a point or the charger. Its values have a row for each goal room, and a column for each move."""

    name = "go"
    options = frozenset(Recipe.model_fields.keys() - {"levels", "costs"})

    def __init__(self, recipe: Recipe, experience: Experience, learned: ValueTable | None = None) -> None:
        super().__init__(recipe, experience, learned)
        reward = replace(self.routes.reward, discount=recipe.gamma or 0.0)
        if recipe.rewards is not None:
            reward = replace(
                reward, at_goal=0.0, by_move={self._goal_rooms[0]: of_matrix(recipe.rewards, experience.graph)}
            )
        self.routes = replace(self.routes, reward=reward)

    @classmethod
    def standard(cls, recipe: Recipe, plan: Plan) -> Recipe:
        super().standard(recipe, plan)
        if recipe.rewards is not None:
            if recipe.reward != "textbook" and "reward" in recipe.model_fields_set:
                raise InputError("`rewards=` gives the rewards, with the textbook's states. Leave out `reward=`.")
            if recipe.cells is not None:
                raise InputError("With `rewards=` the state is the room. Leave out `cells=`.")
            recipe = recipe.model_copy(update={"reward": "textbook"})
        textbook = recipe.reward == "textbook"
        if textbook and recipe.cells is not None:
            raise InputError("With `reward=textbook` the state is the room. Leave out `cells=`, or use `reward=time`.")
        if not textbook and not recipe.stay:
            raise InputError("`stay=False` goes with `reward=textbook`: under the time reward a trip ends at its goal.")
        if recipe.plans:
            # A cell's random move teaches a model nothing that the room's pace does not.
            recipe = recipe.for_its_algorithm(0.0).with_defaults(epsilon=0.1 if recipe.cells is None else 0.02)
        gamma = TEXTBOOK_REWARD.discount if textbook else 1.0 if recipe.reward == "time" else _FUNCTION_GAMMA
        recipe = recipe.with_defaults(gamma=gamma)
        if recipe.plans and textbook and recipe.gamma == 1 and recipe.rewards is None:
            raise InputError(
                "The textbook's goal pays again and again, so its values have no limit. Give a lower `gamma=`."
            )
        if recipe.goal is None or recipe.goal in plan.rooms:
            return recipe
        return recipe.model_copy(update={"goal": plan.rooms[Goal.of(plan, recipe.goal).room]})

    @classmethod
    def graph(cls, recipe: Recipe, plan: Plan) -> Graph:
        if recipe.cells is not None:
            return cell_graph(plan, recipe.cells)
        return room_graph(plan, recipe.stay, recipe.rewards) if recipe.reward == "textbook" else door_graph(plan)

    def check(self) -> None:
        """One goal must be reachable from some other room. If every room is a goal, each must be from all."""
        plan, goal, unreached = self.plan, self.recipe.goal, {}
        if len(self._goal_rooms) * len(self.routes.graph.moves) > MAX_VALUES:
            raise InputError(
                f"{plan.source}: the table would pass {MAX_VALUES:,} values. Give `goal=`, or larger `cells=`."
            )
        for room in self._goal_rooms:
            cut_off = sorted(set(range(len(plan.rooms))) - {room, *self.routes.origins(room)})
            if cut_off and (goal is None or len(cut_off) == len(plan.rooms) - 1):
                unreached[room] = cut_off
        if unreached:
            room = max(unreached, key=lambda each: len(unreached[each]))
            raise InputError(
                f"{plan.source}: the goal {plan.rooms[room]} cannot be reached from {plan.rooms[unreached[room][0]]}. "
                "Add a door, clear the obstacles or keep-out zones in the way, or "
                + ("choose another goal." if goal else "train for one `goal=`.")
            )

    def solve(self, seed: int) -> ValueTable:
        rewards, earlier = self._function_rewards(), self.goal_values()
        routes = self._rewarded(rewards)
        values = [routes.values(room, earlier.get(room)) for room in self._goal_rooms]
        return ValueTable(np.array(self._goal_rooms), np.array(values), rewards)

    def start_value(self) -> float:
        graph, plan = self.routes.graph, self.plan
        places = [graph.place_at(room, plan.start_spot(room).point) for room in range(len(plan.rooms))]
        values = [self.learned.values[:, graph.moves_from(place)] for place in places]
        best = np.array([np.fmax.reduce(each, axis=1, initial=-np.inf) for each in values])
        return float(best[np.isfinite(best)].mean()) if np.isfinite(best).any() else 0.0

    @classmethod
    def fits(cls, learned: ValueTable, graph: Graph) -> bool:
        return learned.values.shape == (len(learned.rooms), len(graph.moves))

    def goal_values(self) -> dict[int, Floats]:
        return dict(zip(self.learned.rooms.tolist(), self.learned.values, strict=True))

    @property
    def goals(self) -> list[str]:
        return [self.plan.rooms[room] for room in self._goal_rooms]

    def goal(self, name: GoalName | None) -> Goal:
        goal = super().goal(name)
        if goal.room not in self._goal_rooms:
            raise InputError(
                f"`goal=`: this table was trained for {self.goals[0]} only. Train without `goal=` to learn every room."
            )
        return goal

    def check_trip(self, start: Pose, goal: Goal) -> None:
        plan, graph, first = self.plan, self.routes.graph, self.plan.room_at(*start.point)
        if first == goal.room:
            return
        values, between = self.goal_values()[goal.room], f"from {plan.rooms[first]} to {plan.rooms[goal.room]}"
        move = best_move(graph, values, graph.place_at(first, start.point))
        if move is None:
            raise InputError(f"{plan.source}: the goal cannot be reached: no doors lead {between}.")
        if self.routes.textbook and values[move] == 0:
            raise InputError(f"The table has not learned a way {between} yet. Train it further with `resume()`.")

    def policy(self, explain: bool = False, guarded: bool = True) -> GoPolicy:
        return GoPolicy(self._rewarded(), self.goal_values(), explain=explain)

    def warm_up(self) -> None:
        self.routes.values(self._goal_rooms[0])

    def warnings(self) -> list[str]:
        """Only a reward or a discount of the user's own can make a circle worth more than the way to the goal."""
        graph, plan, reward = self.routes.graph, self.plan, self._rewarded().reward
        if reward.in_seconds or reward.at_goal:
            return []
        for goal, values in self.goal_values().items():
            arrivals = graph.arrivals(goal)
            for room in self.routes.origins(goal):
                place, seen = graph.place_at(room, plan.start_spot(room).point), set()
                while place not in seen and not arrivals[place]:
                    seen.add(place)
                    move = best_move(graph, values, place)
                    place = place if move is None else int(graph.moves["target"][move])
                if not arrivals[place]:
                    return [
                        f"From {plan.rooms[room]}, the best moves go round in a circle and never reach "
                        f"{plan.rooms[goal]}. With these rewards and gamma {reward.discount:g} that may pay more than "
                        "arriving: raise `gamma=`, pay more for the goal, or train further."
                    ]
        return []

    def check_can_learn(self) -> None:
        if self.recipe.reward == "function":
            raise InputError(
                "This table learns by a reward function, which a file cannot hold. To add trips, load it in Python "
                "with load_table(path, reward=your_function) and resume it there."
            )

    def training_round(self, size: int, rng: np.random.Generator) -> list[TrainingTrip]:
        transitions, epsilon = self.experience.transitions, self.recipe.epsilon or 0.0
        return exploring_trips(self._rewarded(), transitions, self.goal_values(), epsilon, size, rng)

    def baselines(self, oracle: Callable[[], RouteMDP]) -> Mapping[str, Callable[[], Policy]]:
        return {"planner": lambda: GoPolicy(bare_routes(self.plan)), "informed": lambda: GoPolicy(oracle())}

    def q(self, goal: str | None) -> QByName:
        graph, values = self.routes.graph, self.goal_values()[self.goal(goal).room]
        rows: QByName = {}
        for move in np.flatnonzero(~np.isnan(values)).tolist():
            state = graph.place_names[graph.moves["source"][move]]
            rows.setdefault(state, {})[graph.move_names[move]] = float(values[move])
        return rows

    def learning_from(self, record: EpisodeRecord, goal: str) -> tuple[QByName, list[Update]]:
        return self.q(goal), []

    def describe(self, goal: str | None) -> Description:
        room = self.goal(goal or self.goals[-1]).room
        goal, q = self.plan.rooms[room], self.q(self.plan.rooms[room])
        common = Description(
            f"the best move towards {goal}",
            {"goals": self.goals, "goal": goal, "q": q},
            footnotes=["Every room is a goal: see another's values with `goal=ROOM`."] * (len(self.goals) > 1),
            arrows=(room, self.goal_values()[room]),
        )
        if self.routes.textbook:
            title = f"Q for the goal {goal}: rows are rooms, and columns are next rooms"
            return replace(common, q=q, q_title=title, value_label="mean value of a room")
        # The states of having found a door shut are many and dull, so they are left to the JSON.
        graph, in_seconds = self.routes.graph, self._rewarded().reward.in_seconds
        hidden = {graph.place_names[place] for place in graph.moves["shut"]} if graph.kind == "doors" else set()
        by_room = [graph.place_names[place] for place in graph.places["room"].argsort(kind="stable")]
        states = [state for state in by_room if state in q and state not in hidden]
        shown = {
            state: {
                move: round(value, 1 if in_seconds else 3)
                for move, value in sorted(q[state].items(), key=lambda pair: -pair[1])
            }
            for state in states[:_MOST_STATES_PRINTED]
        }
        more = [f"{len(states) - len(shown)} more states are listed by `json=True`."] * (len(states) > len(shown))
        common = replace(common, q=shown, footnotes=[*more, *common.footnotes])
        if not in_seconds:
            return replace(common, q_title=f"Q for the goal {goal}, for each state and move")
        return replace(
            common,
            q_title=f"Q for the goal {goal}: minus the seconds to get there, for each state and move",
            value_label="seconds expected for a trip",
            value_sign=-1,
        )

    @property
    def _goal_rooms(self) -> list[int]:
        rooms = self.plan.rooms
        return list(range(len(rooms))) if self.recipe.goal is None else [rooms.index(self.recipe.goal)]

    def _function_rewards(self) -> Floats:
        if callable(self.recipe.reward):
            return tabulate(self.recipe.reward, self.routes, self._goal_rooms)
        if not self.learned.rewards.size:
            self.check_can_learn()
        return self.learned.rewards

    def _rewarded(self, rewards: Floats | None = None) -> RouteMDP:
        """The routes, paying what a reward function does if there is one."""
        rewards = self.learned.rewards if rewards is None else rewards
        if not rewards.size:
            return self.routes
        by_move = dict(zip(self._goal_rooms, rewards, strict=True))
        return replace(self.routes, reward=replace(self.routes.reward, per_second=0.0, by_move=by_move))
