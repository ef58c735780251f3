from forensix.testing.contract import PluginContract


class TestContract(PluginContract):
    plugin = "dubbing"
