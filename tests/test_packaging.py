import configparser

import uhatsmt
from support.paths import ROOT


def test_setup_cfg_lists_every_package():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in (ROOT / "uhatsmt").rglob("__init__.py")}
    assert {name for name in setup["options"]["packages"].split() if ".bundled." not in name} == found


def test_every_public_name_loads():
    assert all(getattr(uhatsmt, name) is not None for name in uhatsmt.__all__)
