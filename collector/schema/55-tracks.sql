-- The timeline of tables that are too long to draw row by row; see analyzer/track_groups.h. Derived,
-- and empty for most captures. `source` is the name of such a table.

-- The stretches of rows that are drawn one by one.
CREATE TABLE track_details(source TEXT, first_id INTEGER, last_id INTEGER);

-- All its other rows, in groups of neighbours on one track.
CREATE TABLE track_groups(
  source TEXT,
  track TEXT,    -- the kind of track, such as kernels
  owner INTEGER, -- the track's stream, thread, process or device
  start_ns INTEGER, end_ns INTEGER,
  events INTEGER, total_ns INTEGER, bytes INTEGER
);
