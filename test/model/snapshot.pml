/* The bitmap snapshot, as state/snapshot.cpp reads and writes it. Part of mum_hors.pml.
 *
 * The rows are named by the position that they belong to, and a header's checksum holds when it
 * names the same. Once in the device's life a mark, a header or the rows rot, or a mark wears out.
 *
 * ONE_MARK            mutant: spending clears only the first mark
 * NO_LEDGER_BINDING   mutant: a snapshot is resumed wherever the ledger is
 */

#define HEADERS 2
#define NONE 255
#define TORN 0

/* Storage. A mark is true when it says "live". */
byte rows = TORN;
bool mark[2 * HEADERS];
byte headerPlace[HEADERS];
byte headerLedger[HEADERS];
byte wornMark = NONE;
bool decayed;

/* RAM. */
byte liveHeader = NONE;
bool snapshotIsCurrent, written;

/* What only the checker knows. */
bool resumed;
hidden byte header;

inline forgetSnapshot() {
  d_step { liveHeader = NONE; snapshotIsCurrent = false; written = false; resumed = false }
}

inline decay() {
  !decayed;
  decayed = true;
  if
  :: mark[0] = !mark[0]
  :: mark[1] = !mark[1]
  :: mark[2] = !mark[2]
  :: mark[3] = !mark[3]
  :: select (wornMark : 0 .. 2 * HEADERS - 1)
  :: headerPlace[0] = TORN; headerLedger[0] = 0
  :: headerPlace[1] = TORN; headerLedger[1] = 0
  :: rows = TORN
  fi
}

inline powerMayFail() {
  if
  :: skip
  :: goto boot
  fi
}

/* A torn mark reads as live or not: the same as a cut just before or just after its write. */
inline setMark(which, live) {
  if
  :: written && mark[which] != live ->
     powerMayFail();
     mark[which] = (wornMark == which -> mark[which] : live);
     written = (mark[which] == live);
     powerMayFail()
  :: else
  fi
}

inline load() {
  d_step {
    for (header : 0 .. HEADERS - 1) {
      if
      :: !snapshotIsCurrent && mark[2 * header] && mark[2 * header + 1] &&
#ifndef NO_LEDGER_BINDING
         headerLedger[header] == ledger &&
#endif
         rows != TORN && headerPlace[header] == rows ->
         runRow = (rows - 1) / (2 * ROWS);
         step = (rows - 1) % (2 * ROWS);
         liveHeader = header;
         snapshotIsCurrent = true;
#ifdef GOAL
         resumed = step != 0
#endif
      :: else
      fi
    }
    skip
  }
}

inline save() {
  liveHeader = (runRow + step) % HEADERS;
  rows = TORN;
  powerMayFail();
  rows = placeOf(runRow, step);
  powerMayFail();
  d_step { headerPlace[liveHeader] = TORN; headerLedger[liveHeader] = 0 }
  powerMayFail();
  d_step { headerPlace[liveHeader] = placeOf(runRow, step); headerLedger[liveHeader] = ledger }
  written = true;
  setMark(2 * liveHeader, true);
  setMark(2 * liveHeader + 1, true);
  snapshotIsCurrent = written
}

inline spend() {
  written = true;
  if
  :: liveHeader != NONE ->
     setMark(2 * liveHeader, false);
#ifndef ONE_MARK
     setMark(2 * liveHeader + 1, false);
#endif
     liveHeader = NONE;
     snapshotIsCurrent = false
  :: else
  fi
}
