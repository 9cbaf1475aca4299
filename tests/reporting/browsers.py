"""Chromium and Firefox behind one small interface. Selenium is given each driver, so it downloads none."""

import io
import os
import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from selenium import webdriver
from selenium.common import TimeoutException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

PROGRAMS = {"chromium": ("chromium", "chromedriver"), "firefox": ("firefox-esr", "geckodriver")}
_PATH = f"{os.environ['PATH']}{os.pathsep}{Path(__file__).parents[2] / '.envs/gecko/bin'}"
_QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-first-run",
    "--no-proxy-server",
    "--no-sandbox",
]
_QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "app.update.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
_WATCHDOG = """() => {
  window.incidents = [];
  addEventListener("error", (event) => incidents.push(event.message));
  addEventListener("unhandledrejection", (event) => incidents.push(String(event.reason)));
  addEventListener("securitypolicyviolation", (event) => incidents.push(event.blockedURI));
}"""


def programs(name):
    """The paths of a browser and of its driver, each None if it is absent."""
    return [shutil.which(program, path=_PATH) for program in PROGRAMS[name]]


def _driver(name):
    program, driver = programs(name)
    if name == "chromium":
        options, start, service = webdriver.ChromeOptions(), webdriver.Chrome, webdriver.ChromeService
        options.arguments.extend(_QUIET_CHROMIUM)
    else:
        options, start, service = webdriver.FirefoxOptions(), webdriver.Firefox, webdriver.FirefoxService
        options.preferences.update(_QUIET_FIREFOX)
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("--headless")
    return start(options=options, service=service(driver))


class Browser:
    """One tab. Elements are named by CSS selectors."""

    def __init__(self, name):
        self.driver = _driver(name)
        self.driver.command_executor.client_config.websocket_interval = 0.01
        self.driver.script.add_preload_script(function_declaration=_WATCHDOG)

    def open(self, page, fragment="", width=1280, height=800):
        self.leave()
        viewport = {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=viewport)
        self.driver.get((page.as_uri() if isinstance(page, Path) else page) + fragment)
        return self

    def leave(self):
        """The page must have raised nothing, and tried to fetch nothing foreign."""
        incidents = self.run("return window.incidents ?? []")
        self.driver.get("about:blank")
        assert incidents == []

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        found = self.run("return [...document.querySelectorAll(arguments[0])].map((each) => each.innerText)", selector)
        return [" ".join(text.split()) for text in found]

    def text(self, selector):
        return self.texts(selector)[0]

    def centre(self, selector):
        self.run("arguments[0].scrollIntoView({block: 'center'})", element := self.one(selector))
        return element

    def click(self, selector):
        self.centre(selector).click()

    def drag(self, selector, share):
        """Press in the middle of an element, and let go at that share of its width."""
        element = self.one(selector)
        actions = webdriver.ActionChains(self.driver, duration=0).click_and_hold(element)
        actions.move_by_offset(round((share - 0.5) * element.size["width"]), 0).release().perform()

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def box(self, selector):
        return self.run("return arguments[0].getBoundingClientRect().toJSON()", self.one(selector))

    def in_view(self, selector):
        """Whether all of it is inside the window, with nothing over its middle."""
        script = """const {left, top, right, bottom} = arguments[0].getBoundingClientRect();
            return left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight
                && arguments[0].contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2))"""
        return self.run(script, self.one(selector))

    def pixels(self, selector):
        """What an image or a canvas shows."""
        script = """const [shown, copy] = [arguments[0], document.createElement("canvas")];
            [copy.width, copy.height] = [shown.naturalWidth ?? shown.width, shown.naturalHeight ?? shown.height];
            copy.getContext("2d").drawImage(shown, 0, 0);
            return [...Uint8Array.fromBase64(copy.toDataURL().split(",")[1])]"""
        return np.asarray(Image.open(io.BytesIO(bytes(self.run(script, self.one(selector))))).convert("RGB"))

    def expect(self, look, wanted):
        """Wait until `look()` gives what is wanted."""
        try:
            WebDriverWait(self.driver, 20, poll_frequency=0.05).until(lambda _: look() == wanted)
        except TimeoutException:
            raise AssertionError(f"The page shows {look()}, not {wanted}.") from None

    @property
    def fragment(self):
        return self.run("return location.hash")
