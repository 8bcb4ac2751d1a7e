# The demo home: simulated, and used when no real home is configured.
# To describe your own, copy this file and pass it with --home. docs/reference/home.md has the format.
areas:
  - {name: Living Room, floor: Downstairs, aliases: [lounge]}
  - {name: Kitchen, floor: Downstairs}
  - {name: Hall, floor: Downstairs, aliases: [hallway]}
  - {name: Garage, floor: Downstairs}
  - {name: Bedroom, floor: Upstairs}
  - {name: Office, floor: Upstairs, aliases: [study]}
  - {name: Garden, floor: Outside}

devices:
  - id: light.living_room # the part before the dot is the kind
    name: Living Room Light
    area: Living Room
    state: off
    attributes: {brightness: 70, color: white, color_temp_kelvin: 2700} # only what is listed can be set
  - {id: light.floor_lamp, name: Floor Lamp, area: Living Room, state: off, attributes: {brightness: 60, color: white}}
  - {id: light.kitchen, name: Kitchen Light, area: Kitchen, state: off, attributes: {brightness: 80, color: white}}
  - {id: light.hall, name: Hall Light, area: Hall, state: off, attributes: {brightness: 60}}
  - {id: light.bedroom, name: Bedroom Light, area: Bedroom, state: off, attributes: {brightness: 40, color: white}}
  - {id: light.desk, name: Desk Lamp, area: Office, state: off, attributes: {brightness: 60, color: white}}
  - {id: light.shed, name: Shed Light, area: Garden, state: unavailable} # offline: commands to it fail
  - {id: switch.coffee_maker, name: Coffee Maker, area: Kitchen, state: off}
  - {id: fan.bedroom, name: Ceiling Fan, area: Bedroom, state: off, attributes: {percentage: 40}}
  - {id: cover.bedroom, name: Bedroom Blinds, area: Bedroom, state: open, attributes: {position: 100, device_class: blind}}
  - {id: cover.garage, name: Garage Door, area: Garage, state: closed, attributes: {device_class: garage}}
  - {id: valve.sprinkler, name: Sprinkler, area: Garden, state: closed}
  - {id: lock.front_door, name: Front Door, area: Hall, state: locked}
  - id: climate.thermostat
    name: Thermostat
    area: Hall
    state: heat
    attributes: {temperature: 20, current_temperature: 19.5, min_temp: 7, max_temp: 30, unit: °C}
  - id: media_player.tv
    name: TV
    area: Living Room
    state: playing
    attributes: {volume: 25, muted: false, track: 1, title: A Nature Film}
  - id: media_player.kitchen_speaker
    name: Kitchen Speaker
    area: Kitchen
    state: "off"
    attributes: {device_class: speaker, volume: 30, muted: false, track: 1, shuffle: false, repeat: "off", can_search: true}
  - {id: vacuum.robot, name: Robot Vacuum, area: Hall, state: docked}
  - id: sensor.bedroom_temperature
    name: Bedroom Temperature
    area: Bedroom
    state: 18.5
    attributes: {device_class: temperature, unit: °C}
  - {id: binary_sensor.kitchen_window, name: Kitchen Window, area: Kitchen, state: off, attributes: {device_class: window}}
  - {id: weather.home, name: Home Weather, state: sunny, attributes: {temperature: 14, unit: °C}}
  - {id: todo.shopping, name: Shopping List, state: 1, attributes: {items: [bread]}}
  - id: scene.film_night
    name: Film Night
    attributes:
      sets:
        light.living_room: {state: off}
        light.floor_lamp: {state: on, brightness: 15}
  - id: script.guests_arriving # it unlocks a door, so it asks first
    name: Guests Arriving
    attributes:
      sets:
        light.hall: {state: on}
        lock.front_door: {state: unlocked}
