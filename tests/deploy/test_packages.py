"""cpack's packages hold a server that runs away from the checkout."""

import os
import shutil

from harness import PROGRAMS, run
from support import DeployCase


class Packages(DeployCase):
    def pack(self, generator, pattern):
        folder = self.folder()
        self.succeed(os.environ["CPACK"], "-G", generator, "-B", folder, cwd=PROGRAMS.parent)
        (package,) = folder.glob(pattern)
        return package

    def assert_serves(self, prefix):
        self.assertTrue((prefix / "lib/systemd/system/gort-echo.socket").exists())
        self.assertTrue((prefix / "lib/sysusers.d/gort-echo.conf").exists())
        self.assertTrue((prefix / "include/gort/runtime.h").exists())
        main, admin = self.free_port(), self.free_port()
        self.spawn(prefix / "bin/gort-echo", "--listen", main, "--admin", admin, cwd="/")
        self.assertIn(b"GET /here HTTP/1.1", self.await_reply(main, "/here").body)
        self.assertIn("<html", self.succeed("curl", "-sS", f"http://127.0.0.1:{admin}/"))

    def test_tarball(self):
        into = self.folder()
        self.succeed("tar", "-xf", self.pack("TGZ", "gort-*.tar.gz"), "-C", into,
                     "--strip-components=1")
        self.assert_serves(into)

    def test_no_deb_is_made_without_the_tool_that_finds_its_dependencies(self):
        result = run(os.environ["CPACK"], "-G", "DEB", "-B", self.folder(),
                     "-D", "CMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF", cwd=PROGRAMS.parent,
                     env={"PATH": str(self.folder())})
        self.assertNotEqual(result.returncode, 0)
        self.assertIn(b"install dpkg-dev", result.stderr)

    def test_deb(self):
        if not shutil.which("dpkg"):
            self.skipTest("there is no dpkg")
        package, into = self.pack("DEB", "gort_*.deb"), self.folder()
        self.assertRegex(self.succeed("dpkg", "-f", package, "Depends"), "libc6.*libssl")
        self.succeed("dpkg", "-x", package, into)
        self.assert_serves(into / "usr")
