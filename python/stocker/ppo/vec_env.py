"""The vector environment, in the form that Stable-Baselines3 takes."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from stocker.gym import StockerVectorEnv


class StockerVecEnv(VecEnv):
    """Its keywords are those of `Stocker-v0`."""

    def __init__(self, num_envs: int, **options: Any) -> None:
        self.env = StockerVectorEnv(num_envs, autoreset_mode="SameStep", **options)
        self._actions = np.zeros(self.env.action_space.shape or (), np.float32)
        super().__init__(num_envs, self.env.single_observation_space, self.env.single_action_space)

    def reset(self) -> NDArray[np.float32]:
        seeds = self._seeds if any(seed is not None for seed in self._seeds) else None
        observations, _ = self.env.reset(seed=seeds, options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: NDArray[np.float32]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, _, info = self.env.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for index in np.flatnonzero(ended):
            results = {name: info["final_info"][name][index] for name in ("score", "return")}
            infos[index] = results | {"terminal_observation": info["final_obs"][index]}
        return observations, rewards, ended, infos

    def close(self) -> None:
        self.env.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        raise AttributeError(_NO_OBJECTS.format(attr_name))

    def env_method(self, method_name: str, *args: object, **kwargs: object) -> list[Any]:
        raise AttributeError(_NO_OBJECTS.format(method_name))

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


_NO_OBJECTS = "the environments live in Rust, and have no {} of their own"
