"""The lessons' figures. Each is drawn from live values and displays itself under its cell."""

from grader.pictures.graph_boxes import graph
from grader.pictures.jacobian_grid import jacobian
from grader.pictures.mapping_bands import mapping
from grader.pictures.memory import kept
from grader.pictures.training import descent, loss_curve

__all__ = ["descent", "graph", "jacobian", "kept", "loss_curve", "mapping"]
