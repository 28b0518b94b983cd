"""One sketch that uses both TinyHORS and rweather's Crypto, built as the Arduino IDE builds it."""

import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import simboard

pytestmark = pytest.mark.skipif(
    not os.environ.get("CRYPTO_DIR"), reason="CRYPTO_DIR does not name rweather's Crypto library"
)

SWITCH = "// #define TINYHORS_USE_CRYPTO\n"
SKETCH = """
#include <AES.h>
#include <BLAKE2s.h>
#include <Crypto.h>
#include <SHA256.h>
#include <TinyHORS.h>

#include "test_key.h"

using namespace tinyhors;  // so that a name which both libraries have would be ambiguous

EepromStorage storage(0, MumHors::storageBytes);

void printHex(const uint8_t* bytes, size_t length) {
  for (; length != 0; --length, ++bytes) {
    Serial.print(*bytes >> 4, HEX);
    Serial.print(*bytes & 15, HEX);
  }
  Serial.println();
}

void printHash(Hash&& hash) {
  uint8_t digest[32];
  hash.update("abc", 3);
  hash.finalize(digest, sizeof digest);
  printHex(digest, sizeof digest);
}

template <class Signer>
void printFirstSignature(const char* message, size_t length) {
  using Suite = typename Signer::Suite;
  static Signer signer(storage);
  typename Signer::Signature signature;
  testing::provision<Suite>(storage, testing::settingsFor<Suite>(100));
  if (signer.begin() && signer.sign(signature, message, length)) {
    printHex(signature.data(), signature.size());
  }
}

void setup() {
  Serial.begin(115200);
  uint8_t block[16] = {};
  AES128 aes;
  aes.setKey(block, sizeof block);
  aes.encryptBlock(block, block);
  printHex(block, sizeof block);
  printHash(SHA256());
  printHash(BLAKE2s());
  printFirstSignature<LiteQS>(%s);
  printFirstSignature<MumHors>(%s);
  Serial.println("done");
}

void loop() {}
"""


def first_case(suite):
    vectors = json.loads((simboard.ROOT / "test/vectors" / f"{suite}.json").read_text())
    return vectors["signatures"][0]


def as_arguments(case):
    message = bytes.fromhex(case["message"])
    return '"' + "".join(f"\\x{byte:02x}" for byte in message) + f'", {len(message)}'


def ignore_case(libraries):
    """Let each header also answer to every other spelling of its name, as on Windows or macOS."""
    headers = list(libraries.rglob("*.h"))
    for header in headers:
        for name in {other.name for other in headers if other.name.lower() == header.name.lower()}:
            if not header.with_name(name).exists():
                header.with_name(name).symlink_to(header.name)


@pytest.mark.parametrize("back_end", ["assembly", "crypto"])
def test_both_libraries_work_in_one_sketch(back_end, tmp_path):
    libraries, work, sketch = tmp_path / "libraries", tmp_path / "work", tmp_path / "Both/Both.ino"
    shutil.copytree(simboard.ROOT / "lib/TinyHORS", libraries / "TinyHORS")
    shutil.copytree(Path(os.environ["CRYPTO_DIR"]), libraries / "Crypto")
    ignore_case(libraries)
    if back_end == "crypto":
        choice = libraries / "TinyHORS/src/tinyhors/crypto/backend.h"
        choice.write_text(choice.read_text().replace(SWITCH, SWITCH.removeprefix("// ")))
    cases = [first_case("liteqs"), first_case("mum-128")]
    work.mkdir()
    sketch.parent.mkdir()
    sketch.write_text(SKETCH % tuple(map(as_arguments, cases)))
    shutil.copy(simboard.ROOT / "test/support/test_key.h", sketch.parent)

    command = [
        *("arduino-builder", "-compile", "-fqbn", "arduino:avr:mega:cpu=atmega2560"),
        *("-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder"),
        *("-tools", "/usr/bin", "-libraries", libraries, "-build-path", work),
        *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__", sketch),
    ]
    built = subprocess.run(command, capture_output=True, text=True, check=False)
    assert built.returncode == 0, built.stdout + built.stderr

    elf = work / "Both.ino.elf"
    assert simboard.run(elf, until="done").text.lower().split() == [
        "66e94bd4ef8a2c3b884cfa59ca342b2e",  # AES-128 of zeros under zeros
        hashlib.sha256(b"abc").hexdigest(),
        hashlib.blake2s(b"abc").hexdigest(),
        *(case["signature"] for case in cases),
        "done",
    ]
    symbols = subprocess.check_output(["avr-nm", elf], text=True)
    assert ("tinyhors_aes128Encrypt" in symbols) == (back_end == "assembly")
    assert ("AESTiny128" in symbols) == (back_end == "crypto")
