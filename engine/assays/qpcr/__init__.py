"""Prostate cancer from urinary RNA by qPCR."""
