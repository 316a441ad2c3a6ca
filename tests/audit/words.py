"""The texts of made-up logs."""

import random

_ENDINGS = ["", "", "", "\n\nand a second paragraph", ' with "quotes" and a \\', " 请检查\u2028登录", " in <b>tags</b>"]


class Words:
    """Makes up texts and remembers them, so that a test knows what a walk has to find."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.said = []

    def new(self, may_repeat=True):
        """Some texts repeat, as they do in real logs."""
        is_common = may_repeat and self.rng.random() < 0.1
        return self._remember("yes" if is_common else f"text {len(self.said)}.{self.rng.choice(_ENDINGS)}")

    def command(self):
        return self._remember(f"make target{len(self.said)}.o")

    def _remember(self, text):
        self.said.append(text)
        return text
