"""The head for dense tables: a blend of the ridge, trees and a linear discriminant."""

from selftaught.heads.tables.learner import table_learner

__all__ = ["table_learner"]
