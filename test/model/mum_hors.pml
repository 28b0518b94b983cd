/* MUM-HORS in confirmed mode: signer/runs.cpp, the link and the verifier.
 *
 * The ledger is reduced to what counters.pml shows of it: a boot finds the last value promised or
 * the one being written. The link has no queue. Any frame or receipt that was ever sent may arrive
 * at any time or never, which covers loss, delay, duplicates and replay. Only a run's newest
 * receipt is kept, since the signer ignores any other.
 *
 * LEDGER_AFTER_RELEASE   mutant: the signature leaves before the ledger is above its window
 * SPEND_AFTER_RELEASE    mutant: the signature leaves before the snapshot is spent
 * RECEIPT_BEFORE_STORE   mutant: the verifier answers, and then stores
 * NO_WAIT                mutant: the signer does not wait for a receipt
 */
#include "checks.pml"

#ifndef ROWS
#define ROWS 3
#endif
/* A window holds rows `runRow` to its reach. A row lasts two steps here, so the ledger stands still
 * for every other signature. */
#define reachOf(runRow, step) ((runRow) + ((step) + 1) / 2)
#define placeOf(runRow, step) (1 + (runRow) * 2 * ROWS + (step))

/* The ledger in storage. */
byte promised, attempted;

/* The device's RAM. */
byte ledger, runRow, step;
bool awaitingReceipt;

#include "snapshot.pml"

/* The verifier's store: steps accepted in each run. */
byte stored[ROWS];
byte lastRun, firstFreshRun;
#define wouldAccept(r, s) \
  ((s) == 0 -> (r) >= firstFreshRun : (r) == lastRun && (s) == stored[r])

/* What has been on the link: steps signed in each run, and steps with a receipt. */
byte signedSteps[ROWS];
byte receipted[ROWS];

/* What only the checker knows. */
byte rowUser[ROWS];
hidden byte row, other, otherStep, windowRun, windowStep, withheld;

inline checkWindows() {
  for (windowRun : 0 .. ROWS - 1) {
    windowStep = stored[windowRun];
    withheld = 0;
    for (other : 0 .. ROWS - 1) {
      for (otherStep : stored[other] .. signedSteps[other] - 1) {
        withheld = withheld + (other <= reachOf(windowRun, windowStep) &&
                               reachOf(other, otherStep) >= windowRun)
      }
    }
    check(oneWithheldSignatureAWindow, !wouldAccept(windowRun, windowStep) || withheld <= 1)
  }
  skip
}

inline beginRun() {
  d_step { runRow = ledger; step = 0; awaitingReceipt = false }
}

inline raiseAboveReach() {
  if
  :: reachOf(runRow, step) >= ledger ->
     powerMayFail();
     attempted = reachOf(runRow, step) + 1;
     powerMayFail();
     d_step { promised = attempted; ledger = attempted }
  :: else
  fi
}

inline spendOrRestart() {
  spend();
  if
  :: !written -> beginRun()
  :: else
  fi;
  written = false
}

inline release() {
  d_step {
    check(noPositionSignsTwice, step >= signedSteps[runRow]);
    for (row : runRow .. reachOf(runRow, step)) {
      check(noSecretIsRevealedTwice, rowUser[row] == 0 || rowUser[row] == runRow + 1);
      rowUser[row] = runRow + 1
    }
    signedSteps[runRow] = step + 1;
    checkWindows()
  }
}

/* A signature may be given up after prepare(), so this is not always followed by one. */
inline prepare() {
#ifndef SPEND_AFTER_RELEASE
  spendOrRestart();
#endif
#ifndef LEDGER_AFTER_RELEASE
  if
  :: reachOf(runRow, step) < ROWS -> raiseAboveReach()
  :: else
  fi;
#endif
  powerMayFail()
}

inline sign() {
  release();
#ifdef LEDGER_AFTER_RELEASE
  raiseAboveReach();
#endif
#ifdef SPEND_AFTER_RELEASE
  spend();
  written = false;
#endif
  step++;
#ifndef NO_WAIT
  awaitingReceipt = true
#endif
}

/* A call is atomic but for the power: the verifier sees only what the call releases, and since a
 * call visits each byte once, rot during it is the same as rot before or after it. The link's wait
 * for a verifier after a boot is left out, which only allows more. */
active proctype device() {
boot:
  atomic {
    forgetSnapshot();
    if
    :: attempted = promised
    :: promised = attempted
    fi;
    ledger = promised;
    beginRun();
    load()
  }
  do
  :: atomic {
       !awaitingReceipt && reachOf(runRow, step) < ROWS ->
       prepare();
       if
       :: reachOf(runRow, step) < ROWS -> sign()
       :: skip
       fi
     }
  :: atomic {
       !awaitingReceipt && !snapshotIsCurrent && !(step == 0 && runRow == ledger) ->
       save();
       written = false
     }
  :: atomic { spend(); written = false; beginRun() }  /* restart() */
  :: atomic {
       awaitingReceipt ->
       /* The verifier takes the frame that is being resent, or answers it with its receipt. */
       check(aResendGetsItsReceipt,
             wouldAccept(runRow, step - 1) || (runRow == lastRun && step == stored[runRow]));
       awaitingReceipt = (receipted[runRow] != step);
       reach()
     }
  :: atomic { decay() }
  :: goto boot
  od
}

inline sendReceipt(r, steps) { receipted[r] = steps }

inline verifierMayCrash() {
  if
  :: skip
  :: atomic {
       check(noReceiptedMessageIsLost, receipted[frameRun] <= stored[frameRun]);
       frameRun = 0;
       goto listen
     }
  fi
}

inline store() {
  d_step {
    firstFreshRun = reachOf(frameRun, stored[frameRun]) + 1;
    stored[frameRun]++;
    lastRun = frameRun;
    checkWindows()
  }
}

active proctype verifier() {
  byte frameRun;
listen:
  atomic {
    select (frameRun : 0 .. ROWS - 1);
    if
    :: stored[frameRun] < signedSteps[frameRun] && wouldAccept(frameRun, stored[frameRun]) ->
#ifdef RECEIPT_BEFORE_STORE
       sendReceipt(frameRun, stored[frameRun] + 1);
       verifierMayCrash();
       store()
#else
       store();
       verifierMayCrash();
       sendReceipt(frameRun, stored[frameRun])
#endif
    :: stored[lastRun] != 0 -> sendReceipt(lastRun, stored[lastRun])  /* a resend or a hello */
    :: skip
    fi;
    frameRun = 0;
    goto listen
  }
}
