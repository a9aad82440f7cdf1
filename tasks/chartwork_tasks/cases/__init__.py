"""Physician cases: one patient, with years of chart."""
