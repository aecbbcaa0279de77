"""Choosing doors: the graph, the experience, the transition model and the route MDP."""
