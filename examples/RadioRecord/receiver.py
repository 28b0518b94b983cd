"""Verifies and stores the packets of RadioRecord.ino:  python receiver.py PORT"""

import sys

import serial

import tinyhors

with tinyhors.Store() as store, serial.Serial(sys.argv[1], 115200, timeout=0.5) as radio:
    receiver = tinyhors.Receiver(store)
    while True:
        length = int.from_bytes(radio.read(2), "little")
        packet = radio.read(length)
        if not packet or len(packet) < length:
            continue  # silence, or the end of a packet whose start was missed

        verdict = receiver.receive(packet)
        if verdict.receipt:
            radio.write(verdict.receipt)
        if verdict.status == "valid" and verdict.message:
            print(verdict.device, int.from_bytes(verdict.message, "little"), flush=True)
        else:
            print(verdict.status, verdict.reason, flush=True)
