"""The ranker. Start at `pipeline.rank`, which shows every stage."""
