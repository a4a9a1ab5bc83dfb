"""The check of includes that test/lint makes, on small trees of its own."""

import tempfile
import unittest
from pathlib import Path

from support.layers import problems


def problems_of(files):
    with tempfile.TemporaryDirectory() as directory:
        for name, text in files.items():
            path = Path(directory, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return list(problems(Path(directory)))


class LayersTest(unittest.TestCase):
    def test_a_file_may_use_its_folder_lower_ones_and_postgresql(self):
        self.assertEqual(problems_of({
            "base/internals/a.h": '#include "nodes/nodes.h"\nextern int rf_a(void);\n',
            "base/internals/a.c": '#include "base/internals/a.h"\nint\nrf_a(void)\n',
            "node/scan/b.h": '#include "base/internals/a.h"\n',
            "node/c.c": '#include "node/scan/b.h"\n',
        }), [])

    def test_an_include_must_not_point_upward_or_sideways(self):
        for user, used in [("batch", "source"), ("source", "fdw"), ("planner", "node"), ("node", "planner"),
                           ("planner/analysis", "planner/placement"), ("planner/paths", "runtime")]:
            with self.subTest(user=user, used=used):
                self.assertEqual(problems_of({f"{user}/a.c": f'#include "{used}/b.h"\n', f"{used}/b.h": ""}),
                                 [f"{user}/a.c: includes {used}/b.h, which is not below it"])

    def test_files_must_not_call_each_other(self):
        (found,) = problems_of({"skip/a.c": '#include "skip/b.h"\n', "skip/a.h": "",
                                "skip/b.c": '#include "skip/a.h"\n', "skip/b.h": ""})
        self.assertIn("a circle of includes", found)

    def test_a_shared_header_cannot_hide_a_circle(self):
        files = {"skip/a.h": "extern int rf_b(void);\n", "skip/b.c": "int\nrf_b(void)\n"}
        self.assertEqual(problems_of(files),
                         ["skip/a.h: declares rf_b(), which skip/a.c does not define"])

    def test_a_new_folder_needs_a_place(self):
        self.assertEqual(problems_of({"misc/a.c": ""}), ["misc/a.c: its folder is in none of the LAYERS"])


if __name__ == "__main__":
    unittest.main()
