#include "bot.hpp"

#include <algorithm>

std::vector<Order> bot_orders(const Battle &battle, Team team, Role role, Level level) {
    auto beacon = [&](int nth_from_home) { return battle.beacons[team == RED ? nth_from_home : 4 - nth_from_home].at; };
    std::vector<Order> orders;
    if (role == CAPTAIN) {
        // A recruit settles for the nearest two beacons.
        for (int nth = 0; nth < (level == VETERAN ? 4 : 2); nth++) orders.push_back({Order::MOVE, {}, beacon(nth)});
    } else {
        auto intruder = std::find_if(battle.units.begin(), battle.units.end(), [&](const Unit &unit) {
            return unit.team != team && unit.visible_to(team) && unit.at.within(2 * BEACON_RADIUS, beacon(2));
        });
        if (level == VETERAN && intruder != battle.units.end()) orders.push_back({Order::BOMBARD, {}, intruder->at});
        else orders.push_back({Order::MOVE, {}, (beacon(0) + beacon(1)) * 0.5f});
    }
    for (const Unit &unit : battle.units) {
        if (unit.team != team || unit.role() != role || !unit.alive()) continue;
        Order &order = orders[unit.id % orders.size()];
        bool settled = !unit.barrage && (unit.goal || unit.at.within(BEACON_RADIUS, order.to));
        if (order.kind == Order::BOMBARD || !settled) order.units.push_back(unit.id);
    }
    orders.erase(std::remove_if(orders.begin(), orders.end(), [](const Order &order) { return order.units.empty(); }),
                 orders.end());
    return orders;
}
