"""A world of your own, with a picture. Train it with: evodrome train flappy.py:Flappy"""

from typing import NamedTuple

from evodrome import World, WorldSettings, between, choice, scene

GRAVITY, FLAP = 0.002, -0.022  # the screen is 1 high, y points down, and time is in ticks
SPEED, SPACING, PIPE = 0.01, 0.7, 0.1  # pipes come at this speed, this far apart, this wide


class Bird(NamedTuple):
    y: float
    fall: float
    ahead: float  # to the far side of the next pipe
    passed: int


def gap_height(pipe, episode):
    return between(episode.seed, pipe, 0.25, 0.75)


class Flappy(World):
    class Settings(WorldSettings):
        gap: float = 0.26

    State = Bird
    inputs = ("above_gap", "fall", "ahead")
    actions = choice("glide", "flap")
    metrics = ("pipes",)

    @staticmethod
    def reset(settings, episode):
        return Bird(y=0.5, fall=0, ahead=SPACING, passed=0)

    @staticmethod
    def observe(bird, settings, episode):
        return 5 * (gap_height(bird.passed, episode) - bird.y), bird.fall / -FLAP, bird.ahead

    @staticmethod
    def step(bird, action, settings, episode):
        fall = FLAP if action == 1 else bird.fall + GRAVITY
        y, ahead = bird.y + fall, bird.ahead - SPEED
        hit = ahead < PIPE and abs(y - gap_height(bird.passed, episode)) > settings.gap / 2
        if ahead < 0:
            return Bird(y, fall, ahead + SPACING, bird.passed + 1), 1, hit
        return Bird(y, fall, ahead, bird.passed), 1, hit or not 0 < y < 1

    @staticmethod
    def measure(bird, settings, episode):
        return (bird.passed,)

    # The picture is optional, and ordinary Python.

    def scenery(self, episode):
        return scene.Scene(bounds=(-0.3, 0, 1.3, 1))

    def draw(self, bird, episode):
        return [scene.Circle(0, bird.y, 0.015, scene.YELLOW)]

    def draw_shared(self, birds, episodes):
        leader = max(birds, key=lambda bird: (bird.passed, -bird.ahead))
        shapes = [scene.Reading("pipes", leader.passed)]
        for pipe in range(max(leader.passed - 1, 0), leader.passed + 3):
            x = leader.ahead + (pipe - leader.passed) * SPACING
            top = gap_height(pipe, episodes[0]) - self.settings.gap / 2
            for edge, lip in (0, top), (1, top + self.settings.gap):
                corners = (x - PIPE, edge), (x, edge), (x, lip), (x - PIPE, lip)
                shapes.append(scene.Polygon(corners, scene.GREEN))
        return shapes
