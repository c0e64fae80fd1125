"""The menu of a block that may end early: leads, with and without caps."""

import heapq
from bisect import bisect_left
from functools import cache

from gmpy2 import mpq

from ..deadline import Deadline
from ..experiment.noise import Noise
from ..risks.block_errors import lead_error, lead_length
from ..risks.exact import Exact
from .menus import ListedMenu, Option, Setting
from .vote_menu import rounded_vote_error

# Ever longer caps save ever less, without end. Those that save less than this are left out.
LEAST_SAVING = mpq(1, 100)
_QUICK_LEAD = 64


class LeadMenu(ListedMenu):
    """Leads up to `most_lead`, and then plain votes up to `most_votes`, which need fewer states.

    No block may take more than `longest` observations. Two kinds of cap are not tried. An even cap
    decides as the odd cap below it does. A cap of 2k - 1 under a lead above k decides as a lead of
    k does, which ends sooner. Both hold for every transcript, and so for any spread of rates.
    """

    def __init__(self, noise: Noise, most_lead: int, most_votes: int, longest: int | None) -> None:
        self._noise, self._most_lead, self._most_votes = noise, most_lead, most_votes
        self._rates = [(mpq(share), flips.misread(0)) for share, flips in noise.mixture]
        self._option = cache(self._work_out)
        self.floor, self.most = mpq(noise.error_floor), longest or self.most
        self._longest = longest and longest - 1 + longest % 2
        # A heap of each lead's next option. A lead joins it once the lead before has been listed.
        self._waiting: list[tuple[mpq, int, Option]] = []
        self._begin(2)
        once = self._option(1, 1)._replace(settings=(Setting(1),))
        super().__init__(once, self._next_cost(), step=0)

    def error_floor(self, observations: int) -> Exact:
        """No block that ends early beats the majority of the longest run."""
        return rounded_vote_error(self._noise, self._longest) if self._longest else self.floor

    def enough(self, error: Exact) -> Option | None:
        """Only leads are tried, each with the longest cap."""
        most, lead = min(self._most_lead, (self.most + 1) // 2, _QUICK_LEAD), 1
        while (option := self._option(lead, self._longest)).error > error:
            if lead == most:
                return None
            lead = min(most, lead + 1 + lead // 4)
        return option if lead > 1 else self.option(0)

    def _work_out(self, lead: int, cap: int | None) -> Option:
        length = sum(share * lead_length(rate, lead, cap) for share, rate in self._rates)
        error = sum(share * lead_error(rate, lead, cap) for share, rate in self._rates)
        return Option(length, error, (Setting(cap, lead),))

    def _next_cost(self) -> mpq | None:
        return self._waiting[0][0] if self._waiting else None

    def _wait(self, lead: int, option: Option) -> None:
        heapq.heappush(self._waiting, (option.cost, lead, option))

    def _begin(self, lead: int) -> None:
        self._newest, votes = lead, 2 * lead - 1
        if votes > (self._longest or votes):
            return
        if lead <= self._most_lead:
            self._wait(lead, self._option(lead, votes))
        elif votes <= self._most_votes:
            self._wait(lead, self._option(votes, votes)._replace(settings=(Setting(votes),)))

    def _lead_after(self, lead: int) -> int:
        return lead + 1

    def _advance(self, lead: int, cap: int) -> None:
        """Queue this lead's next cap, skipping those that a listed option beats already."""
        longest = self._option(lead, self._longest)

        def is_far_enough(longer: int) -> bool:
            option = self._option(lead, longer)
            return option.error < self._options[-1].error or not _saves(option, longest)

        caps = range(cap + 2, cap + cap // 2 + 3, 2)
        # If even the last of these is beaten, queue it anyway: the search resumes from there.
        place = bisect_left(caps, True, key=is_far_enough) if is_far_enough(caps[-1]) else -1
        option = self._option(lead, caps[place])
        self._wait(lead, option if _saves(option, longest) else longest)

    def grow(self, deadline: Deadline) -> None:
        enough = self.costs[-1] * 1.25 + 1
        while self.beyond:
            deadline.check()
            _, lead, option = heapq.heappop(self._waiting)
            cap, has_lead = option.settings[0]
            is_last = not has_lead or cap == self._longest
            if is_last or _saves(option, self._option(lead, self._longest)):
                self._extend([option], self.beyond)
            if cap and not is_last:
                self._advance(lead, cap)
            if lead == self._newest:
                self._begin(self._lead_after(lead))
            self.beyond = self._next_cost()
            if option.cost > enough:
                return


class RoughLeadMenu(LeadMenu):
    """Some leads, each with a few short caps. It finds a fair plan soon, and proves nothing.

    Under a spread the probes near 1/2 run long, so the full menu has thousands of useful caps.
    """

    def _lead_after(self, lead: int) -> int:
        following = lead + 1 + lead // 16
        return min(following, self._most_lead) if lead < self._most_lead else following

    def _advance(self, lead: int, cap: int) -> None:
        longer = 2 * cap + 1
        is_short = longer < min(8 * lead, self._longest or 8 * lead)
        self._wait(lead, self._option(lead, longer if is_short else self._longest))


def _saves(option: Option, longest: Option) -> bool:
    return bool(option.cost <= longest.cost - LEAST_SAVING)
