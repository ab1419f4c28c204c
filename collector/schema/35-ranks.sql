-- Derived, for a capture with several ranks or with NCCL kernels. Times are unions of intervals.
CREATE TABLE rank_totals(
  rank INTEGER,             -- NULL for the processes that have none
  host TEXT, launches INTEGER,
  compute_ns INTEGER,       -- in which one of its other kernels ran
  communication_ns INTEGER, -- in which one of its NCCL kernels ran
  overlap_ns INTEGER,       -- in which both did
  finish_ns INTEGER,        -- when its last kernel ended
  collectives INTEGER,
  -- These two are NULL unless every rank ran the same number of collectives.
  wait_ns INTEGER,          -- time in collectives beyond that of the rank that came last
  times_last INTEGER        -- how many collectives it came last to
);
