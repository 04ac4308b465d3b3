"""Searches and preference learning over any genotype (Liapis 2014, chapters 3 and 4)."""
