"""Headless browsers that reach no other host, for the report's tests, benchmark and picture."""

import shutil
from pathlib import Path

from selenium import webdriver

PROGRAMS = {
    "chromium": (("chromium", "chromium-browser", "google-chrome"), ("chromedriver",)),
    "firefox": (("firefox-esr", "firefox"), ("geckodriver",)),
}
_CHROMIUM_FLAGS = (
    "--headless", "--no-sandbox", "--disable-gpu", "--disable-lcd-text", "--disable-dev-shm-usage", "--mute-audio",
    "--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)  # fmt: skip
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "fission.autostart": False,  # fewer processes to start
}


def find(name: str) -> tuple[str, str] | None:
    """The paths of a browser and its driver. Given both, Selenium downloads nothing."""
    browser, driver = (next(filter(None, map(shutil.which, each)), None) for each in PROGRAMS[name])
    return (browser, driver) if browser and driver else None


def start(name: str, downloads: Path, dark: bool = False, bidi: bool = True) -> webdriver.Remote:
    """`resize` and hearing of script errors need the BiDi protocol, which slows every page."""
    if (paths := find(name)) is None:
        raise SystemExit(f"{name} and {PROGRAMS[name][1][0]} must be on PATH")
    options = webdriver.ChromeOptions() if name == "chromium" else webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = paths[0], bidi
    options.unhandled_prompt_behavior = "accept"
    if name == "chromium":
        for flag in (*_CHROMIUM_FLAGS, *["--force-dark-mode"] * dark):
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        return webdriver.Chrome(options, webdriver.ChromeService(paths[1]))
    options.add_argument("-headless")
    own = {"browser.download.dir": str(downloads), "layout.css.prefers-color-scheme.content-override": int(not dark)}
    for preference, value in (_FIREFOX_PREFERENCES | own).items():
        options.set_preference(preference, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(paths[1]))


def resize(driver: webdriver.Remote, width: int, height: int) -> None:
    """Sets the page's size, which may be less than any window's."""
    viewport = {"width": width, "height": height}
    driver.browsing_context.set_viewport(context=driver.current_window_handle, viewport=viewport)
