"""A limit on work, counted in steps so that the result is the same on every machine."""


class Exhausted(Exception):
    pass


class Budget:
    def __init__(self, steps: int) -> None:
        self.left = steps

    def spend(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < 0:
            raise Exhausted
