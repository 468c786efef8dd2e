"""Which browser is found, and what is said of it."""

import plistlib

import pytest

from backline.actors.page import installed
from backline.actors.page.settings import PageSettings
from backline.daemon.cli import doctor
from backline.daemon.settings import Settings


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A machine with a desktop, and only the programs that the test puts there."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("BACKLINE_HOME", str(tmp_path))
    monkeypatch.setattr(installed, "APP_FOLDERS", [tmp_path])
    for module in (installed, doctor):
        monkeypatch.setattr(module, "desktop_environment", dict)

    def install(name, script):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    return install


def finding(**page):
    found = doctor.check_page(Settings(page=PageSettings(**page)))
    return f"{found.state}: {found.detail}"


def test_the_best_browser_is_named_with_what_it_needs(install, capsys):
    install("xdg-open", "")
    install("chromium-browser", 'exec /snap/bin/chromium "$@"')
    assert finding().startswith("broken: No Chrome, Firefox or Safari")
    with pytest.raises(SystemExit, match="No browser"):
        installed.main()

    firefox = install("firefox", "echo Mozilla Firefox 115.3.0esr")
    assert finding().startswith("broken: Mozilla Firefox 115.3.0esr is too old")
    install("firefox", "echo Mozilla Firefox 140.1")
    assert finding() == "works: Mozilla Firefox 140.1, which needs a click before it sounds."
    assert finding(browser="headless").startswith("broken: Firefox cannot play without a window")
    installed.main()
    assert "Firefox 140.1" in capsys.readouterr().err

    install("chromium", "echo Chromium 156.0")
    assert finding() == "works: Chromium 156.0"
    assert installed.find_browser(str(firefox)).opening("file:///a") == [str(firefox), "file:///a"]
    assert "Firefox" in finding(browser_path=str(firefox))


def test_a_mac_with_only_safari_is_judged_by_its_version(install):
    app = install("Safari.app/Contents/MacOS/Safari", "exit 1").parents[2]
    info = app / "Contents/Info.plist"
    info.write_bytes(plistlib.dumps({"CFBundleShortVersionString": "16.6"}))
    assert finding().startswith("broken: Safari 16.6 is too old")
    with pytest.raises(SystemExit, match="too old"):
        installed.main()
    info.write_bytes(plistlib.dumps({"CFBundleShortVersionString": "26.1"}))
    assert finding().startswith("works: Safari 26.1") and "not in Safari itself" in finding()
    assert installed.find_browser().opening("file:///a") == ["open", "-a", str(app), "file:///a"]
