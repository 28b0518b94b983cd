"""A forger who owns the link collects MUM-HORS frames that the verifier never sees.

The test knows the seed, so it can name every revealed secret. It follows the verifier's bitmap from
the format alone, and counts the revealed secrets in each window that the verifier would accept.
"""

import hashlib
import random
from collections import Counter

from rig import is_frame

ID, SEED = bytes(range(8)), bytes(range(32))
ROWS = 400


def place_of_every_secret():
    def secret(row, column):
        label = row.to_bytes(4, "little") + column.to_bytes(4, "little") + ID[:6] + b"\x02\x01"
        return hashlib.blake2s(SEED + label).digest()

    return {secret(row, column): (row, column) for row in range(ROWS) for column in range(1024)}


class Forger:
    def __init__(self, pair):
        self.pair = pair
        self.places = place_of_every_secret()
        self.revealed = set()
        self.unused = []  # the verifier's bitmap; too few steps are taken for an eviction
        self.reach = -1
        self._frames = self._verdicts = 0

    def _places_in(self, record):
        block = record[-25 * 32 :]
        return {self.places[block[at : at + 32]] for at in range(0, len(block), 32)}

    def most_revealed_in_a_window(self):
        for frame in self.pair.frames[self._frames :]:
            self.revealed |= self._places_in(frame)
        for verdict in self.pair.verdicts[self._verdicts :]:
            if verdict.status == "valid":
                self._follow(verdict)
        self._frames, self._verdicts = len(self.pair.frames), len(self.pair.verdicts)
        # The next step of its run, and step 0 of each later run, whose window is one whole row.
        later_runs = Counter(row for row, _ in self.revealed if row > self.reach)
        return max([len(self.revealed & set(self.unused[:1024])), *later_runs.values()])

    def _follow(self, verdict):
        run, step = verdict.position
        if step == 0:
            self.unused = [(row, column) for row in range(run, run + 11) for column in range(1024)]
        self.reach = max(self.reach, self.unused[1023][0])
        spent = self._places_in(verdict.record)
        assert spent <= set(self.unused[:1024])
        self.unused[:1024] = [place for place in self.unused[:1024] if place not in spent]


def attack(pair, turns):
    """Withholds frames, hands old ones over late, replays receipts and resets the board."""
    chance = random.Random(4)
    forger = Forger(pair)
    withheld, receipts = [], []
    blocking = False

    def uplink(line):
        if is_frame(line) and blocking:
            withheld.append(line)
            return []
        return [chance.choice(withheld), line] if withheld and chance.random() < 0.1 else [line]

    def downlink(line):
        receipts.append(line)
        return [line, chance.choice(receipts)]

    pair.uplink, pair.downlink = uplink, downlink
    most = 0
    for turn in range(turns):
        blocking = turn % 100 >= 60
        pair.send(str(turn))
        pair.run(0.5)
        if chance.random() < 0.02:
            pair.boot()
        elif chance.random() < 0.02:
            pair.restart()
        most = max(most, forger.most_revealed_in_a_window())
    assert len(set(withheld)) > 20
    assert len(pair.stored()) > 20
    return most


def make_key(make_pair, **options):
    return make_pair("mum-256", test_key=(ID, SEED), signatures=1500, spare_restarts=170, **options)


def test_confirmed_mode_leaves_at_most_one_signature_in_any_window(make_pair):
    assert attack(make_key(make_pair), 1500) == 25


def test_open_loop_does_not(make_pair):
    assert attack(make_key(make_pair, open_loop=True, restart_every=200), 200) > 200
