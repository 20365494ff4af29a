// The built-in bot, which plays any seat that nobody else does. It sees only what its team sees.
#pragma once

#include "rules.hpp"

enum Level : uint32_t { RECRUIT, VETERAN };

std::vector<Order> bot_orders(const Battle &battle, Team team, Role role, Level level);
